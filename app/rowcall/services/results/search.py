"""Finding rows by the text in their cells, whatever its case. A line break counts as a space."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from rowcall.db.models import Project, SearchChunk

_CHUNKS_A_READ = 64


def index_of(batch: pa.RecordBatch) -> dict[str, Any]:
    """The `words` and `lines` of a chunk of rows."""
    encoded = pc.dictionary_encode(pa.concat_arrays(batch.columns))
    distinct = _folded(encoded.dictionary)
    words = pc.binary_join(pa.ListArray.from_arrays([0, len(distinct)], distinct), "\n")
    lines = encoded.indices.to_numpy().astype(_line_type(len(distinct)))
    return {"words": words[0].as_py(), "lines": lines.tobytes()}


def first_matches(
    session: Session, project: Project, text: str, rows: NDArray[np.int32], count: int
) -> list[int]:
    """The first `count` of `rows` with `text` in a cell. Reads as few chunks as that takes."""
    needle = _folded(pa.array([text]))[0].as_py()
    chunk_of = _likely_chunks(session, project, needle)[rows]
    rows, chunk_of = rows[chunk_of > 0], chunk_of[chunk_of > 0]
    matches, is_read = np.zeros((2, project.row_count + 1), dtype=bool)
    looked_at = 0
    while looked_at < len(rows) and matches[rows[:looked_at]].sum() < count:
        looked_at = max(count, 2 * looked_at)
        unread = np.unique(chunk_of[:looked_at][~is_read[chunk_of[:looked_at]]])
        is_read[unread] = True
        for first, last, words, lines in _read(session, project, unread.tolist()):
            matches[first : last + 1] = rows_holding(needle, words, lines, last - first + 1)
    found: list[int] = rows[:looked_at][matches[rows[:looked_at]]][:count].tolist()
    return found


def _folded(texts: pa.Array) -> pa.Array:
    """Line breaks part the words, and PostgreSQL cannot store NUL."""
    return pc.replace_substring(pc.replace_substring(pc.utf8_lower(texts), "\n", " "), "\0", " ")


def _line_type(line_count: int) -> np.dtype[Any]:
    return np.min_scalar_type(line_count).newbyteorder("<")


def _likely_chunks(session: Session, project: Project, needle: str) -> NDArray[np.int32]:
    """By row, the first row of its chunk if any cell of that chunk holds the text, or else 0."""
    position = func.instr if session.get_bind().dialect.name == "sqlite" else func.strpos
    found = session.connection().execute(
        select(SearchChunk.first_row, SearchChunk.last_row)
        .where(SearchChunk.project_id == project.id, SearchChunk.first_row <= project.row_count)
        .where(position(SearchChunk.words, needle) > 0)
    )
    chunk_of = np.zeros(project.row_count + 1, dtype=np.int32)
    for first, last in found:
        chunk_of[first : last + 1] = first
    return chunk_of


def _read(session: Session, project: Project, firsts: list[int]) -> Iterator[Any]:
    query = select(
        SearchChunk.first_row, SearchChunk.last_row, SearchChunk.words, SearchChunk.lines
    ).filter_by(project_id=project.id)
    for start in range(0, len(firsts), _CHUNKS_A_READ):
        some = SearchChunk.first_row.in_(firsts[start : start + _CHUNKS_A_READ])
        yield from session.connection().execute(query.where(some))


def rows_holding(needle: str, words: str, lines: bytes, rows: int) -> NDArray[np.bool_]:
    *hit_lines, last_line = accumulate(part.count("\n") for part in words.split(needle))
    is_hit = np.zeros(last_line + 1, dtype=bool)
    is_hit[hit_lines] = True
    by_cell = is_hit.take(np.frombuffer(lines, _line_type(last_line + 1)))
    return np.asarray(by_cell.reshape(-1, rows).any(axis=0))
