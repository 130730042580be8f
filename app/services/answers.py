"""Giving answers and taking them back."""

import time
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import bindparam, delete, insert, select, update

from app.db.models import Answer, AnswerKind, Lease, Project, QueueRow, Skip
from app.db.parameters import PROJECT, ROWS, USER
from app.domain.errors import Conflict, InvalidInput
from app.domain.nouns import AskReason
from app.domain.project_settings import ClassName
from app.domain.texts import Name, Positive
from app.services import answer_log, progress
from app.services.access import Access, Right
from app.services.classes import Classes

MAX_ANSWERS = 10_000


class GivenAnswer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    row: Positive
    label: ClassName
    key: Annotated[Name | None, Field(description="An answer with a used key is ignored")] = None


class OwnAnswer(BaseModel):
    row: int
    label: str


_USED_KEYS = select(Answer.key).where(
    Answer.project_id == PROJECT,
    Answer.user_id == USER,
    Answer.key.in_(bindparam("keys", expanding=True)),
)
_DEQUEUE = (
    delete(QueueRow)
    .where(QueueRow.project_id == PROJECT, QueueRow.row.in_(ROWS))
    .returning(QueueRow.row, QueueRow.reason)
)
_END_LEASES = (
    delete(Lease)
    .where(Lease.project_id == PROJECT, Lease.row.in_(ROWS))
    .returning(Lease.row, Lease.reason)
)
_APPEND = insert(Answer)


def record(access: Access, given: Sequence[GivenAnswer]) -> int:
    """Store all of the answers or none, and return how many were news."""
    access.require(Right.LABEL)
    check_rows(access.project, (answer.row for answer in given))
    classes = Classes(access.session, access.project.id)
    fresh = [(answer, classes.id_of(answer.label)) for answer in _with_unused_keys(access, given)]
    last = {answer.row: class_id for answer, class_id in fresh}
    histories = answer_log.histories(access.session, access.project.id, last)
    news = [row for row in last if histories[row].votes.get(access.caller.id) != last[row]]
    reasons = _take_off_queue(access, news)
    before = {row: histories[row].label() for row in news}
    entries = []
    for answer, class_id in fresh:
        # A repeat is logged only for the sake of its key.
        if answer.row in before or answer.key is not None:
            history = histories[answer.row]
            reason = reasons.get(answer.row, history.reason)
            history.add(AnswerKind.ANSWER, access.caller.id, class_id, reason)
            entries.append(_entry(access, answer.row, class_id, reason, answer.key))
    _store(access, entries, {row: (before[row], histories[row].label()) for row in news})
    return len(news)


def undo(access: Access, row: int, lease_seconds: float) -> None:
    """Withdraw the caller's answer or skip, if there is one, and hand the row back to them."""
    access.require(Right.LABEL)
    session, project = access.session, access.project
    check_rows(project, [row])
    history = answer_log.histories(session, project.id, [row])[row]
    if access.caller.id in history.votes:
        before = history.label()
        history.add(AnswerKind.UNDO, access.caller.id, None, history.reason)
        entry = _entry(access, row, None, history.reason)
        _store(access, [entry], {row: (before, history.label())})
    elif not _withdraw_skip(access, row):
        return
    if session.get(Lease, (project.id, row)) is None:
        session.add(
            Lease(
                project_id=project.id,
                row=row,
                user_id=access.caller.id,
                reason=history.reason,
                position=-1,
                expires_at=time.time() + lease_seconds,
            )
        )


def _withdraw_skip(access: Access, row: int) -> bool:
    session, project = access.session, access.project
    skip = session.get(Skip, (project.id, row, access.caller.id))
    if skip is None:
        return False
    session.delete(skip)
    session.execute(update(Skip).filter_by(project_id=project.id, row=row).values(final=False))
    progress.mark_changed(project)
    return True


def latest(access: Access, count: int) -> list[OwnAnswer]:
    """The caller's last answers that still stand, newest first."""
    access.require(Right.LABEL)
    entries = access.session.execute(
        select(Answer.row, Answer.class_id)
        .filter_by(project_id=access.project.id, user_id=access.caller.id)
        .order_by(Answer.id.desc())
        .limit(10 * count)
    )
    standing: dict[int, int | None] = {}
    for row, class_id in entries:
        standing.setdefault(row, class_id)
    names = Classes(access.session, access.project.id).names
    own = [OwnAnswer(row=row, label=names[each]) for row, each in standing.items() if each]
    return own[:count]


def check_rows(project: Project, rows: Iterable[int]) -> None:
    if not project.row_count:
        raise Conflict(f"The project has no rows yet. {project.detail}")
    for row in rows:
        if not 1 <= row <= project.row_count:
            raise InvalidInput(f"There is no row {row}. Rows go from 1 to {project.row_count}.")


def _with_unused_keys(access: Access, given: Sequence[GivenAnswer]) -> list[GivenAnswer]:
    keys = [answer.key for answer in given if answer.key is not None]
    if not keys:
        return list(given)
    who = {"project": access.project.id, "user": access.caller.id, "keys": keys}
    used = set(access.session.connection().scalars(_USED_KEYS, who))
    unused = []
    for answer in given:
        if answer.key is None or answer.key not in used:
            used.add(answer.key)
            unused.append(answer)
    return unused


def _take_off_queue(access: Access, rows: list[int]) -> dict[int, AskReason]:
    """Return why each row was asked."""
    connection, place = access.session.connection(), {"project": access.project.id, "rows": rows}
    return {
        row: reason
        for statement in (_DEQUEUE, _END_LEASES)
        for row, reason in connection.execute(statement, place)
    }


def _entry(
    access: Access, row: int, class_id: int | None, reason: AskReason, key: str | None = None
) -> dict[str, Any]:
    return {
        "project_id": access.project.id,
        "row": row,
        "user_id": access.caller.id,
        "kind": AnswerKind.UNDO if class_id is None else AnswerKind.ANSWER,
        "class_id": class_id,
        "reason": reason,
        "key": key,
        "round": access.project.round,
    }


def _store(
    access: Access,
    entries: list[dict[str, Any]],
    changes: dict[int, tuple[answer_log.Label | None, answer_log.Label | None]],
) -> None:
    if entries:
        access.session.connection().execute(_APPEND, entries)
    if any(
        entry["reason"] == AskReason.AUDIT
        and _was_changed(*changes.get(entry["row"], (None, None)))
        for entry in entries
    ):
        progress.withdraw_certificate(access.project, "An answer of its audit was changed.")
    if changes:
        answer_log.store_labels(access.session, access.project.id, changes)
        progress.mark_changed(access.project)


def _was_changed(before: answer_log.Label | None, after: answer_log.Label | None) -> bool:
    return before is not None and before != after
