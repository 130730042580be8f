"""Finding rows by the text in their cells, whatever its case. A line break counts as a space."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import LargeBinary, cast, func, select
from sqlalchemy.orm import Session

from rowcall.db.models import Project, SearchChunk
from rowcall.services.stores.labels import Mask

_CHUNKS_A_READ = 64


def index_of(batch: pa.RecordBatch) -> dict[str, Any]:
    """The `words` and `lines` of a chunk of rows."""
    encoded = pc.dictionary_encode(pa.concat_arrays(batch.columns))
    distinct = _folded(encoded.dictionary)
    words = pc.binary_join(pa.ListArray.from_arrays([0, len(distinct)], distinct), "\n")
    lines = encoded.indices.to_numpy().astype(_line_type(len(distinct)))
    return {"words": words[0].as_py(), "lines": lines.tobytes()}


def holding(session: Session, project: Project, text: str, rows: NDArray[np.int32]) -> Mask:
    """Which of these ascending rows have `text` in a cell."""
    needle = _folded(pa.array([text]))[0].as_py().encode()
    matches = np.zeros(project.row_count + 1, dtype=bool)
    for first, last, words, lines in _chunks(session, project, rows):
        matches[first : last + 1] = rows_holding(needle, words, lines, last - first + 1)
    return matches[rows]


def _folded(texts: pa.Array) -> pa.Array:
    """Line breaks part the words, and PostgreSQL cannot store NUL."""
    return pc.replace_substring(pc.replace_substring(pc.utf8_lower(texts), "\n", " "), "\0", " ")


def _line_type(line_count: int) -> np.dtype[Any]:
    return np.min_scalar_type(line_count).newbyteorder("<")


def _chunks(session: Session, project: Project, rows: NDArray[np.int32]) -> Iterator[Any]:
    """Those that have any of the rows, with their words as UTF-8."""
    mine = SearchChunk.project_id == project.id
    places = select(SearchChunk.first_row).where(mine, SearchChunk.first_row <= project.row_count)
    firsts = np.sort(session.scalars(places).all())
    wanted = firsts[np.diff(np.searchsorted(rows, firsts), append=len(rows)) > 0].tolist()
    is_sqlite, text = session.get_bind().dialect.name == "sqlite", SearchChunk.words
    words = cast(text, LargeBinary) if is_sqlite else func.convert_to(text, "UTF8")
    # No test of the words here: PostgreSQL may run it on every chunk of the project, each time.
    query = select(SearchChunk.first_row, SearchChunk.last_row, words, SearchChunk.lines)
    for start in range(0, len(wanted), _CHUNKS_A_READ):
        some = SearchChunk.first_row.in_(wanted[start : start + _CHUNKS_A_READ])
        yield from session.connection().execute(query.where(mine, some))


def rows_holding(needle: bytes, words: bytes, lines: bytes, rows: int) -> Mask:
    if (start := words.find(needle)) < 0:
        return np.zeros(rows, dtype=bool)
    text = np.frombuffer(words, np.uint8)
    ends = np.flatnonzero(text == ord("\n"))
    is_hit = np.zeros(len(ends) + 1, dtype=bool)
    is_hit[np.searchsorted(ends, start + _places(needle, text[start:]))] = True
    by_cell = is_hit.take(np.frombuffer(lines, _line_type(len(is_hit))))
    return np.asarray(by_cell.reshape(-1, rows).any(axis=0))


def _places(needle: bytes, text: NDArray[np.uint8]) -> NDArray[np.intp]:
    """Where the needle starts. It may do so thousands of times, which a loop would feel."""
    last = len(needle) - 1
    places = np.flatnonzero((text[: len(text) - last] == needle[0]) & (text[last:] == needle[last]))
    for offset in range(1, last):
        places = places[text[places + offset] == needle[offset]]
    return places
