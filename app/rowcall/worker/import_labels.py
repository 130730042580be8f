"""Which of a file's labels are news. Sending a file again must not undo later corrections."""

import hashlib
import zlib
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from rowcall.db.models import Import, ImportState, Project
from rowcall.domain.nouns import Lane, Source
from rowcall.services.stores import imported_labels, jobs, labels
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.imported_labels import Pairs


@dataclass(frozen=True)
class LabelChanges:
    news: Pairs
    """In the file's order."""
    replaced_rows: NDArray[np.int64]
    relabeled_rows: list[int]
    """Those whose label users will see change, ascending. Frozen labels do not survive that."""
    outdated: int
    digest: str
    """Equal for files that give the same rows the same labels, however they were saved."""


def find_changes(
    session: Session,
    project: Project,
    job: Import,
    rows: NDArray[np.int64],
    column: pa.ChunkedArray,
) -> LabelChanges:
    """`rows` has the project's row for each cell of the label column, or 0 for none."""
    spellings, ids = column.unique(), Classes(session, project.id).ids
    keys = ids.keys_of(spellings.to_pylist())
    by_key = np.array([(ids.get(key, 0), zlib.crc32(key.encode())) for key in keys], dtype="<i8")
    given = np.column_stack([rows, by_key[np.asarray(pc.index_in(column, spellings))]])
    given = given[(given[:, :2] > 0).all(axis=1)]
    digest = hashlib.sha256(given[np.argsort(given[:, 0]), ::2].astype("<i8").tobytes()).hexdigest()

    pairs = given[:, :2]
    first = int(pairs[:, 0].min(initial=project.row_count + 1))
    last = min(int(pairs[:, 0].max(initial=0)), project.row_count)
    earlier = imported_labels.history(session, project, first, last)
    current = imported_labels.latest(earlier, max(project.row_count, int(rows.max())))
    is_news = current[pairs[:, 0]] != pairs[:, 1]
    replaces = is_news & (current[pairs[:, 0]] > 0)
    is_outdated = replaces & _came_before(session, job, pairs, earlier, digest)
    news = pairs[is_news & ~is_outdated]
    return LabelChanges(
        news,
        pairs[replaces & ~is_outdated, 0],
        _relabeled_rows(session, project.id, news[news[:, 0] <= last]),
        int(is_outdated.sum()),
        digest,
    )


def _relabeled_rows(session: Session, project_id: int, news: Pairs) -> list[int]:
    rows: NDArray[np.int64] = news[:, 0]
    if len(rows) and not jobs.of(session, project_id)[Lane.SCORE].is_open:
        set_id, first = session.get_one(Project, project_id).prediction_set_id, int(rows.min())
        shown = labels.read(session, project_id, set_id, first, int(rows.max()))[rows - first]
        is_answered = labels.LabelFilter([Source.HUMAN]).matches(shown)
        rows = rows[(shown["class_id"] != news[:, 1]) & ~is_answered]
    return sorted(rows.tolist())


def _came_before(
    session: Session, job: Import, pairs: Pairs, earlier: Pairs, digest: str
) -> NDArray[np.bool_] | bool:
    if job.labels_only is None:  # Next month's export may repeat any of last month's rows.
        return np.isin(pairs @ [2**32, 1], earlier @ [2**32, 1])
    # A file of labels may well go back to an earlier one, so only a repeat of it all is held back.
    same = select(Import.id).filter_by(
        project_id=job.project_id, state=ImportState.DONE, digest=digest
    )
    repeated = session.scalar(same.where(Import.labels_only.is_not(None)).limit(1))
    return repeated is not None and not job.labels_only.get("again")
