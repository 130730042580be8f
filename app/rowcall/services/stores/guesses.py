"""The guesses of suggestions, an LLM and rules, as packed arrays. None is ever taken as true."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import bindparam, delete, select
from sqlalchemy.orm import Session

from rowcall.db.models import GuessChunk, GuessSource, Project
from rowcall.db.parameters import PROJECT
from rowcall.db.upsert import insert_for
from rowcall.domain.nouns import GuessKind
from rowcall.services.stores.classes import Classes

GUESS = np.dtype([("row", "<i4"), ("class_id", "<i4"), ("confidence", "<f4")])
"""A confidence of NaN is none. A chunk is these, compressed, with the steps between the rows."""
CHUNK_ROWS = 65_536
_SUMMARIES = 400

Guesses = NDArray[Any]

_SOURCES = select(GuessSource).where(GuessSource.project_id == PROJECT).order_by(GuessSource.id)
_IN_RANGE = (
    select(GuessChunk.source_id, GuessChunk.guesses)
    .where(GuessChunk.number.between(bindparam("first"), bindparam("last")))
    .order_by(GuessChunk.source_id, GuessChunk.number)
)
_OF_SOURCE = _IN_RANGE.where(GuessChunk.source_id == bindparam("source"))
_OF_RULES = _IN_RANGE.join(GuessSource).where(
    GuessSource.project_id == PROJECT, GuessSource.kind == GuessKind.RULE, ~GuessSource.is_suspended
)


def of(rows: ArrayLike, class_ids: ArrayLike, confidence: ArrayLike = np.nan) -> Guesses:
    guesses = np.empty(np.shape(rows), dtype=GUESS)
    guesses["row"], guesses["class_id"], guesses["confidence"] = rows, class_ids, confidence
    return guesses


def sources(session: Session, project_id: int) -> Sequence[GuessSource]:
    """Oldest first."""
    return session.scalars(_SOURCES, {"project": project_id}).all()


def named(session: Session, project: Project, kind: GuessKind, name: str) -> GuessSource:
    """It is added if it is new."""
    key = {"project_id": project.id, "kind": kind, "name": name}
    if (source := session.scalar(select(GuessSource).filter_by(**key))) is None:
        session.add(source := GuessSource(**key))
        session.flush()
    return source


def read(session: Session, source: GuessSource, classes: Classes, first: int, last: int) -> Guesses:
    """In the order of the rows, and in today's classes."""
    found = _chunks(session, _OF_SOURCE, first, last, source=source.id)
    guesses = np.concatenate([of([], []), *found])
    guesses["class_id"] = _of_today(guesses["class_id"], classes)
    return guesses[guesses["class_id"] > 0]


def summary[Summary](
    session: Session,
    project: Project,
    source: GuessSource,
    classes: Classes,
    summarize: Callable[[Guesses], Summary],
) -> Summary:
    """Of all its guesses, kept until those change: rounds and the Overview ask after each answer.

    A source has one kind of summary.
    """
    slot = _slot(source.id, source.created_at)
    as_of = source.version, project.row_count, list(classes.counts_as.items())
    if (kept := slot.get("summary")) is None or kept[0] != as_of:
        own = read(session, source, classes, 1, project.row_count)
        kept = slot["summary"] = as_of, summarize(own)
    found: Summary = kept[1]
    return found


def ruled_classes(session: Session, project_id: int, first: int, last: int) -> NDArray[np.int32]:
    """For each row, the class of the newest rule in force that covers it, or 0."""
    ruled, classes = np.zeros(last - first + 1, dtype=np.int32), None
    for guesses in _chunks(session, _OF_RULES, first, last, project=project_id):
        classes = classes or Classes(session, project_id)
        if len(guesses) and (class_id := classes.counts_as.get(int(guesses["class_id"][0]))):
            ruled[guesses["row"] - first] = class_id
    return ruled


def write(session: Session, source: GuessSource, guesses: Guesses) -> None:
    """In place of its earlier ones for these rows. Class 0 withdraws one, and a row's last wins.

    The caller holds the project's lock.
    """
    numbers = guesses["row"] // CHUNK_ROWS
    for number in np.unique(numbers).tolist():
        both = np.append(_chunk(session, source, number), guesses[numbers == number])[::-1]
        latest = both[np.unique(both["row"], return_index=True)[1]]
        _store(session, source, number, latest[latest["class_id"] > 0])
    source.version += 1


def cut(session: Session, project: Project) -> None:
    """Drop the guesses for rows that were removed, before other rows get their numbers."""
    number = project.row_count // CHUNK_ROWS
    for source in sources(session, project.id):
        own = delete(GuessChunk).filter_by(source_id=source.id)
        session.execute(own.where(GuessChunk.number > number))
        last = _chunk(session, source, number)
        _store(session, source, number, last[last["row"] <= project.row_count])
        source.derived_rows = source.derived_rows and min(source.derived_rows, project.row_count)
        source.version += 1


@lru_cache(maxsize=_SUMMARIES)
def _slot(source_id: int, created_at: float) -> dict[str, Any]:
    """One for each source, so that one which changes often does not push out the others."""
    return {}


def _of_today(class_ids: NDArray[np.int32], classes: Classes) -> NDArray[np.int32]:
    known = sorted(classes.all)
    heirs = np.array([classes.counts_as.get(each, 0) for each in known], dtype=np.int32)
    return heirs[np.searchsorted(known, class_ids)]


def _chunks(session: Session, query: Any, first: int, last: int, **which: int) -> Iterator[Guesses]:
    bounds = {"first": first // CHUNK_ROWS, "last": last // CHUNK_ROWS}
    for _, packed in session.connection().execute(query, bounds | which).all():
        guesses = np.frombuffer(zlib.decompress(packed), dtype=GUESS).copy()
        guesses["row"] = guesses["row"].cumsum()
        yield guesses[slice(*np.searchsorted(guesses["row"], [first, last + 1]))]


def _chunk(session: Session, source: GuessSource, number: int) -> Guesses:
    first, last = number * CHUNK_ROWS, (number + 1) * CHUNK_ROWS - 1
    return next(_chunks(session, _OF_SOURCE, first, last, source=source.id), of([], []))


def _store(session: Session, source: GuessSource, number: int, guesses: Guesses) -> None:
    steps = of(np.diff(guesses["row"], prepend=0), guesses["class_id"], guesses["confidence"])
    packed = {"guesses": zlib.compress(steps.tobytes(), 1)}
    statement = insert_for(session.get_bind().dialect.name, GuessChunk)
    session.connection().execute(
        statement.values(source_id=source.id, number=number, **packed).on_conflict_do_update(
            index_elements=["source_id", "number"], set_=packed
        )
    )
