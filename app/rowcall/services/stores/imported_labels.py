"""A file's labels. They are staged in the log, where they count only once their import is done."""

import time
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, case, false, insert, literal, select
from sqlalchemy.orm import Session

from rowcall.db.models import Answer, AnswerKind, Import, Project, RowLabel
from rowcall.db.upsert import insert_for
from rowcall.domain.nouns import AskReason, Source, Standing
from rowcall.services.stores.answer_log import IN_FORCE
from rowcall.services.stores.classes import Classes, ClassIds

Pairs = NDArray[np.int64]
"""A row and a class id in each of n rows."""


def class_ids(column: pa.ChunkedArray, ids: ClassIds) -> NDArray[np.int64]:
    """The class of each cell of a label column, or 0."""
    spellings = column.unique()
    found = np.array([ids.get(key, 0) for key in ids.keys_of(spellings.to_pylist())], np.int64)
    return np.asarray(found[np.asarray(pc.index_in(column, spellings))])


def class_counts(column: pa.ChunkedArray, classes: Classes) -> dict[str, int]:
    """By name, how many cells hold each class that the column has."""
    found, counts = np.unique(class_ids(column, classes.ids), return_counts=True)
    pairs = zip(found.tolist(), counts.tolist(), strict=True)
    return {classes.names[class_id]: count for class_id, count in pairs if class_id}


def strays(column: pa.ChunkedArray, ids: ClassIds) -> dict[str, int]:
    """How often each value that is neither blank nor a class comes, commonest first."""
    found = pc.value_counts(column.filter(class_ids(column, ids) == 0)).to_pylist()
    found.sort(key=lambda each: -each["counts"])
    keys = ids.keys_of(each["values"] for each in found)
    return {each["values"]: each["counts"] for each, key in zip(found, keys, strict=True) if key}


def history(
    session: Session, project: Project, first: int, last: int, *only: ColumnElement[bool]
) -> Pairs:
    """All that files have given these rows, oldest first. A withdrawal or a retired class is 0."""
    found = session.connection().execute(
        select(Answer.row, Answer.class_id)
        .filter_by(project_id=project.id, kind=AnswerKind.IMPORTED)
        .where(Answer.row.between(first, last), IN_FORCE, *only)
        .order_by(Answer.row, Answer.id)
    )
    counts_as = Classes(session, project.id).counts_as
    pairs = ((row, counts_as.get(class_id or 0, 0)) for row, class_id in found)
    return np.fromiter(chain.from_iterable(pairs), dtype=np.int64).reshape(-1, 2)


def latest(entries: Pairs, last_row: int) -> NDArray[np.int64]:
    """By row number, the class that a `history` ends with."""
    found = np.zeros(last_row + 1, dtype=np.int64)
    is_latest = np.diff(entries[:, 0], append=0) != 0
    found[entries[is_latest, 0]] = entries[is_latest, 1]
    return found


def stage(session: Session, project: Project, job: Import, pairs: Pairs) -> None:
    """Class 0 withdraws the row's label, which takes a recount to show."""
    same = insert(Answer).values(
        project_id=project.id,
        import_id=job.id,
        kind=AnswerKind.IMPORTED,
        reason=AskReason.UNASKED,
        round=project.round,
        created_at=time.time(),
    )
    entries = [{"row": row, "class_id": id or None} for row, id in pairs.tolist()]
    session.connection().execute(same, entries)


def publish(session: Session, job: Import, first: int, last: int) -> None:
    """Give these rows their staged labels, unless a person has labeled them. One statement."""
    values = {
        "project_id": Answer.project_id,
        "row": Answer.row,
        "class_id": Answer.class_id,
        "source": literal(Source.IMPORTED.value),
        "votes": literal(0),
        "disputed": false(),
        "ruled": false(),
        "standing": literal(Standing.UNVERIFIED.value),
        "edition": literal(0),
        "imported_class_id": Answer.class_id,
    }
    staged = select(*values.values()).where(
        Answer.import_id == job.id, Answer.row.between(first, last), Answer.class_id.is_not(None)
    )
    statement = insert_for(session.get_bind().dialect.name, RowLabel)
    new, is_open = statement.excluded.class_id, RowLabel.source == Source.IMPORTED
    session.connection().execute(
        statement.from_select(list(values), staged.order_by(Answer.id)).on_conflict_do_update(
            index_elements=["project_id", "row"],
            set_={
                "class_id": case((is_open, new), else_=RowLabel.class_id),
                "imported_class_id": new,
            },
        )
    )
