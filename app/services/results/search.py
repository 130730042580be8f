"""Finding rows by the text in their cells, whatever its case."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.db.models import Project, SearchChunk
from app.services.stores import cells


def words_of(batch: pa.RecordBatch) -> str:
    """What a search reads in place of a chunk's cells."""
    distinct = pc.unique(pa.concat_arrays(batch.columns))
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(distinct)], distinct), "\n")
    words: str = pc.utf8_lower(joined)[0].as_py()
    return words.replace("\0", "\n")  # PostgreSQL cannot store NUL.


def first_matches(
    session: Session, project: Project, text: str, rows: NDArray[np.int32], count: int
) -> list[int]:
    """The first `count` of `rows` with `text` in a cell. Reads as few chunks as that takes."""
    needle = pc.utf8_lower(text).as_py()
    firsts, lasts = _likely_chunks(session, project, needle)
    chunk_of = np.searchsorted(firsts, rows, side="right") - 1
    is_likely = rows <= np.append(lasts, 0)[chunk_of]  # Before the first chunk it picks the 0.
    rows, chunk_of = rows[is_likely], chunk_of[is_likely]
    matches = np.zeros(project.row_count + 1, dtype=bool)
    is_read = np.zeros(len(firsts), dtype=bool)
    looked_at = 0
    while looked_at < len(rows) and matches[rows[:looked_at]].sum() < count:
        looked_at = max(count, 2 * looked_at)
        for chunk in np.unique(chunk_of[:looked_at][~is_read[chunk_of[:looked_at]]]):
            first, last = int(firsts[chunk]), int(lasts[chunk])
            block = cells.read_range(session, project, first, last)
            matches[first : last + 1], is_read[chunk] = _holds(block, needle), True
    found: list[int] = rows[:looked_at][matches[rows[:looked_at]]][:count].tolist()
    return found


def _likely_chunks(session: Session, project: Project, needle: str) -> NDArray[np.int64]:
    """Their first rows and their last rows."""
    position = func.instr if session.get_bind().dialect.name == "sqlite" else func.strpos
    found = session.execute(
        select(SearchChunk.first_row, SearchChunk.last_row)
        .where(SearchChunk.project_id == project.id, SearchChunk.first_row <= project.row_count)
        .where(position(SearchChunk.words, needle) > 0)
        .order_by(SearchChunk.first_row)
    )
    return np.array([tuple(each) for each in found], dtype=np.int64).reshape(-1, 2).T


def _holds(block: pa.Table, needle: str) -> NDArray[np.bool_]:
    together = pa.concat_arrays([chunk for column in block.columns for chunk in column.chunks])
    hits = pc.match_substring(pc.utf8_lower(together), needle).to_numpy(zero_copy_only=False)
    return np.asarray(hits.reshape(block.num_columns, -1).any(axis=0))
