"""Puts a later file in the terms of a project's first one, which an older reader may have read."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from rowcall.domain.columns import Column, ColumnKind, ReadOptions
from rowcall.domain.errors import InvalidInput, listed
from rowcall.tables.formats.base import are_unnamed, unique_names
from rowcall.tables.formats.grid.cell_types import VALUES, cell_type
from rowcall.tables.formats.source import USUAL_ENCODINGS
from rowcall.tables.kinds import filled_cells

_FORMULA = r'^="(.*)"$'
_CHECKED_CELLS = 200

Groups = Iterable[Collection[str | None]]


def expecting(read: ReadOptions, names: Iterable[str | None]) -> ReadOptions:
    """Those of the names that a header spells out."""
    return read.expecting(name for name in names if name and not are_unnamed([name]))


def with_names(table: pa.Table, columns: list[Column], may_lack: Groups) -> pa.Table:
    """Under the names of the columns that its own stand for, as far as that can be told.

    A file with no header lacks the first group of `may_lack` that explains its width.
    """
    sent, names = table.column_names, {column.name for column in columns}
    if sent == unique_names([""] * len(sent))[0]:
        return _by_place(table, columns, may_lack)
    unmet = {spelling: name for name in names.difference(sent) for spelling in _spellings(name)}

    def meant(name: str) -> str:
        alike = {unmet[spelling] for spelling in _spellings(name) if spelling in unmet}
        return alike.pop() if len(alike) == 1 else name

    renamed = [name if name in names else meant(name) for name in sent]
    return table.rename_columns(renamed) if len(set(renamed)) == len(renamed) else table


def with_formulas(column: pa.ChunkedArray, stored: pa.ChunkedArray) -> pa.ChunkedArray:
    """Where the stored cells read `="007"`, so must these, or no id or category would match."""
    samples = set(stored[:_CHECKED_CELLS].to_pylist()) - {""}
    if not samples or not all(re.match(_FORMULA, cell) for cell in samples):
        return column
    is_kept = pc.match_substring_regex(column, _FORMULA)
    if '=""' not in samples:
        is_kept = pc.or_(is_kept, pc.equal(column, ""))
    return pc.if_else(is_kept, column, pc.binary_join_element_wise('="', column, '"', ""))


def _spellings(name: str) -> set[bytes]:
    """A name that was read in another code page has the same bytes in one of them."""
    found = set()
    for encoding in USUAL_ENCODINGS:
        with suppress(UnicodeError):
            found.add(re.sub(_FORMULA, r"\1", name).encode(encoding))
    return found


def _by_place(table: pa.Table, columns: list[Column], may_lack: Groups) -> pa.Table:
    while table.num_columns > len(columns) and not len(filled_cells(table.columns[-1])):
        table = table.remove_column(table.num_columns - 1)  # Of a stray separator.
    fewer = ([column for column in columns if column.name not in group] for group in may_lack)
    columns = next((each for each in fewer if len(each) == table.num_columns), columns)
    if table.num_columns != len(columns):
        raise InvalidInput(
            f"Columns without a header are matched by their place, but the file has "
            f"{table.num_columns} and the project has {listed(c.name for c in columns)}."
        )
    for place, (column, cells) in enumerate(zip(columns, table.columns, strict=True), start=1):
        samples = filled_cells(cells[:_CHECKED_CELLS]).to_pylist()
        words = [cell for cell in samples if cell_type(cell) not in VALUES]
        is_of_words = len(words) > max(2, 0.9 * len(samples))  # More than a slip or two.
        if column.kind in (ColumnKind.NUMBER, ColumnKind.DATE) and is_of_words:
            raise InvalidInput(
                f"Columns without a header are matched by their place, but column {place} holds "
                f"{listed(words[:1])} where the project has the {column.kind}s of "
                f"{listed([column.name])}. Add a header, or put the columns in the same order."
            )
    return table.rename_columns([column.name for column in columns])
