"""A round's model labels, stored as packed arrays: a round never writes a record for each row."""

import time
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Mapped, Session

from rowcall.db.database import Database
from rowcall.db.deletion import delete_gently
from rowcall.db.models import PredictionChunk, PredictionSet, Project

# The stored format. Class 0 is no label, and `changed` is the round that last changed the label.
PREDICTION = np.dtype(
    [("class_id", "<i4"), ("confidence", "<f4"), ("self_labeled", "?"), ("changed", "<i4")]
)
# Probabilities are kept to four decimals, so that the many tiny ones compress to nothing.
_PROBABILITY_STEPS = 10_000
KEPT_SECONDS = 600


def pack_chunk(
    set_id: int, first_row: int, labels: NDArray[Any], probabilities: NDArray[Any]
) -> PredictionChunk:
    steps = np.rint(probabilities * _PROBABILITY_STEPS).astype("<u2")
    return PredictionChunk(
        set_id=set_id,
        first_row=first_row,
        last_row=first_row + len(labels) - 1,
        labels=labels.tobytes(),
        probabilities=zlib.compress(steps.tobytes(), 1),
    )


def read(session: Session, set_id: int | None, first: int, last: int) -> NDArray[Any]:
    """Rows `first` to `last`. Those that the set does not cover have no label."""
    found = np.zeros(last - first + 1, dtype=PREDICTION)
    for start, packed in _chunks(session, PredictionChunk.labels, set_id, first, last):
        _place(np.frombuffer(packed, dtype=PREDICTION), start, found, first)
    return found


def has_labels(session: Session, set_id: int | None) -> bool:
    return (
        session.scalar(select(PredictionChunk.set_id).filter_by(set_id=set_id).limit(1)) is not None
    )


def read_probabilities(
    session: Session, found: PredictionSet, first: int, last: int
) -> NDArray[Any]:
    """Shape (rows, the set's classes), NaN for rows that the set does not cover."""
    width = len(found.class_ids)
    probabilities = np.full((last - first + 1, width), np.nan)
    for start, steps in _steps(session, found, first, last):
        _place(steps, start, probabilities, first)
    probabilities /= _PROBABILITY_STEPS
    return probabilities


def read_chances(
    session: Session, set_id: int | None, class_id: int, first: int, last: int
) -> NDArray[np.float64]:
    """Each row's probability of one class. It is 0 where the set does not tell."""
    chances, found = np.zeros(last - first + 1), session.get(PredictionSet, set_id or 0)
    if found and class_id in found.class_ids:
        for start, steps in _steps(session, found, first, last):
            _place(steps[:, found.class_ids.index(class_id)], start, chances, first)
    return chances / _PROBABILITY_STEPS


def _steps(
    session: Session, found: PredictionSet, first: int, last: int
) -> Iterator[tuple[int, NDArray[Any]]]:
    for start, packed in _chunks(session, PredictionChunk.probabilities, found.id, first, last):
        steps = np.frombuffer(zlib.decompress(packed), dtype="<u2")
        yield start, steps.reshape(-1, len(found.class_ids))


def _chunks(
    session: Session, content: Mapped[bytes], set_id: int | None, first: int, last: int
) -> Iterable[tuple[int, bytes]]:
    query = select(PredictionChunk.first_row, content).where(
        PredictionChunk.set_id == set_id,
        PredictionChunk.first_row <= last,
        PredictionChunk.last_row >= first,
    )
    return ((start, packed) for start, packed in session.execute(query))


def _place(chunk: NDArray[Any], chunk_first: int, target: NDArray[Any], target_first: int) -> None:
    """Copy the rows that the two have in common."""
    chunk, target = (
        chunk[max(0, target_first - chunk_first) :],
        target[max(0, chunk_first - target_first) :],
    )
    count = min(len(chunk), len(target))
    target[:count] = chunk[:count]


def cut(database: Database, project_id: int, is_turn: ColumnElement[bool]) -> None:
    """Drop every set's labels for rows that were removed, before other rows get their numbers."""
    rows = select(Project.row_count).filter_by(id=project_id).scalar_subquery()
    sets = select(PredictionSet.id).filter_by(project_id=project_id)
    too_long = (PredictionChunk.set_id.in_(sets), PredictionChunk.last_row > rows, is_turn)
    delete_gently(
        database, PredictionChunk, *too_long, PredictionChunk.first_row > rows, at_a_time=16
    )
    query = select(PredictionChunk, rows).where(*too_long, PredictionChunk.first_row <= rows)
    with database.write() as session:
        for chunk, last in session.execute(query.with_for_update(of=PredictionChunk)).all():
            count, kept = chunk.last_row - chunk.first_row + 1, last - chunk.first_row + 1
            steps = zlib.decompress(chunk.probabilities)
            chunk.probabilities = zlib.compress(steps[: len(steps) // count * kept], 1)
            chunk.labels, chunk.last_row = chunk.labels[: PREDICTION.itemsize * kept], last


def keep(database: Database, set_id: int) -> bool:
    """Spare a set from pruning for ten minutes. False if it is gone already."""
    with database.read() as session:
        kept_until = session.scalar(select(PredictionSet.kept_until).filter_by(id=set_id))
    if kept_until is not None and kept_until >= time.time() + KEPT_SECONDS:
        return True
    with database.write() as session:
        found = session.get(PredictionSet, set_id, with_for_update=True)
        if found is None or found.kept_until < 0:
            return False
        found.kept_until = time.time() + KEPT_SECONDS + 30  # So that few reads need a write.
        return True


def prune(database: Database, project_id: int) -> None:
    """Delete the sets that a later one has replaced and that nobody is reading."""
    current = select(Project.prediction_set_id).filter_by(id=project_id).scalar_subquery()
    with database.write() as session:
        stale = session.scalars(
            select(PredictionSet)
            .where(
                PredictionSet.project_id == project_id,
                PredictionSet.id < current,
                PredictionSet.kept_until < time.time(),
            )
            .with_for_update()
        ).all()
        for each in stale:
            each.kept_until = -1  # From here on `keep` refuses it.
    ids = [each.id for each in stale]
    if ids:
        delete_gently(database, PredictionChunk, PredictionChunk.set_id.in_(ids), at_a_time=16)
        delete_gently(database, PredictionSet, PredictionSet.id.in_(ids), at_a_time=100)
