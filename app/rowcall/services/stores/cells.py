"""The stored cells: exactly the text that was uploaded, in chunks of consecutive rows."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import inf
from typing import Annotated

import pyarrow as pa
from pydantic import Field
from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import Project, RowChunk
from rowcall.domain.errors import Conflict, InvalidInput, listed
from rowcall.domain.limits import MAX_CELL_BYTES
from rowcall.services.stores import removals

BLOCK_CELLS = 75_000

_Cell = Annotated[str, Field(max_length=MAX_CELL_BYTES, coerce_numbers_to_str=True)]
Record = dict[str, _Cell | None]

_IN_PROJECT = RowChunk.project_id == bindparam("project_id")
_FIRST_CHUNK = (
    select(func.max(RowChunk.first_row))
    .where(_IN_PROJECT, RowChunk.first_row <= bindparam("first"))
    .correlate(None)
    .scalar_subquery()
)
_CHUNKS = (
    select(RowChunk.first_row, RowChunk.cells)
    .where(_IN_PROJECT, RowChunk.first_row.between(_FIRST_CHUNK, bindparam("last")))
    .order_by(RowChunk.first_row)
)


@lru_cache(maxsize=32)
def text_schema(names: tuple[str, ...]) -> pa.Schema:
    return pa.schema([(name, pa.string()) for name in names])


def pack(batch: pa.RecordBatch) -> bytes:
    packed: bytes = batch.serialize().to_pybytes()
    return packed


def unpack(project: Project, packed: bytes) -> pa.RecordBatch:
    return pa.ipc.read_record_batch(pa.py_buffer(packed), text_schema(tuple(project.column_names)))


def check_rows(project: Project, rows: Iterable[int]) -> None:
    """That the project has rows at all, and these among them."""
    if not project.row_count:
        raise Conflict(f"The project has no rows yet. {project.detail}")
    for row in rows:
        if not 1 <= row <= project.row_count:
            raise InvalidInput(f"There is no row {row}. Rows go from 1 to {project.row_count}.")


def from_records(project: Project, records: Sequence[Record], needed: Iterable[str]) -> pa.Table:
    """Rows sent as JSON, in the project's columns. Those that are not `needed` may be missing."""
    known, needed = set(project.column_names), set(needed)
    for number, record in enumerate(records, 1):
        if unknown := record.keys() - known:
            raise InvalidInput(
                f"Row {number} of the request has the unknown column {listed(sorted(unknown))}. "
                f"The columns are {listed(project.column_names, 40)}."
            )
        if missing := needed - record.keys():
            raise InvalidInput(
                f"Row {number} of the request lacks the column {listed(sorted(missing))}. "
                'Send "" for a blank.'
            )
    columns = [[each.get(name) or "" for each in records] for name in project.column_names]
    return pa.table(columns, schema=text_schema(tuple(project.column_names)))


def read_range(session: Session, project: Project, first: int, last: int) -> pa.Table:
    """Rows `first` to `last`, both included."""
    chunks = list(_chunks(session, project, first, last))
    table = pa.Table.from_batches([batch for _, batch in chunks])
    return table.slice(first - chunks[0][0], last - first + 1)


def read_rows(session: Session, project: Project, rows: Iterable[int]) -> dict[int, dict[str, str]]:
    return {
        row: batch.slice(offset, 1).to_pylist()[0]
        for row, batch, offset in _locate(session, project, sorted(rows))
    }


def read_column(session: Session, project: Project, name: str, rows: Iterable[int]) -> list[str]:
    """One cell of each row. Quickest when the rows ascend."""
    return [batch[name][offset].as_py() for _, batch, offset in _locate(session, project, rows)]


def block_rows(project: Project) -> int:
    """How many rows to read at a time."""
    return max(100, BLOCK_CELLS // len(project.column_names))


def scan(database: Database, project: Project, first: int, last: int) -> Iterator[pa.Table]:
    """A long range, block by block. Only an undo changes cells, so no transaction stays open."""
    step = block_rows(project)
    for start in range(first, last + 1, step):
        with database.read() as session:
            if (removals.first_row_since(session, project.id, project.generation) or inf) <= last:
                raise Conflict("An import was undone while its rows were being read. Try again.")
            block = read_range(session, project, start, min(start + step - 1, last))
        yield block


def read_all(database: Database, project: Project) -> pa.Table:
    return pa.concat_tables(scan(database, project, 1, project.row_count))


def read_whole_column(database: Database, project: Project, name: str) -> pa.ChunkedArray:
    """Copied, so that the other columns' cells do not stay in memory."""
    blocks = scan(database, project, 1, project.row_count)
    return pa.chunked_array([pa.concat_arrays(each[name].chunks) for each in blocks])


def _locate(
    session: Session, project: Project, rows: Iterable[int]
) -> Iterator[tuple[int, pa.RecordBatch, int]]:
    """Each row, with its chunk and its place in it."""
    start, end, batch = 0, 0, None
    for row in rows:
        if not start <= row < end:
            ((start, batch),) = _chunks(session, project, row, row)
            end = start + len(batch)
        yield row, batch, row - start


def _chunks(
    session: Session, project: Project, first: int, last: int
) -> Iterator[tuple[int, pa.RecordBatch]]:
    bounds = {"project_id": project.id, "first": first, "last": last}
    for first_row, cells in session.connection().execute(_CHUNKS, bounds):
        yield first_row, unpack(project, cells)
