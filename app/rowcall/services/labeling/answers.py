"""Giving answers and taking them back."""

from collections.abc import Collection, Sequence
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import bindparam, delete, exists, select, update

from rowcall.db.models import Answer, AnswerKind, Lease, QueueRow, Skip
from rowcall.db.parameters import PROJECT, ROWS, USER
from rowcall.domain.nouns import AskReason, State
from rowcall.domain.project_settings import ClassName
from rowcall.domain.texts import Name, Positive
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.labeling import queue, second_opinions
from rowcall.services.stores.answer_log import Entry, Log
from rowcall.services.stores.cells import check_rows
from rowcall.services.stores.classes import Classes

MAX_ANSWERS = 10_000
_NOBODY = 0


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
    # Changing one's own answer is not the second opinion that the row waits for.
    .where(QueueRow.not_for.is_distinct_from(USER))
    .returning(QueueRow.row, QueueRow.reason)
)
_END_LEASES = (
    delete(Lease)
    .where(Lease.project_id == PROJECT, Lease.row.in_(ROWS))
    .where(~exists().where(QueueRow.project_id == PROJECT, QueueRow.row == Lease.row))
    .returning(Lease.row, Lease.reason)
)


def record(access: Access, given: Sequence[GivenAnswer], lease_seconds: float) -> int:
    """Store all of the answers or none, and return how many were news."""
    access.require_to_change(Right.LABEL)
    check_rows(access.project, (answer.row for answer in given))
    given, user_id = _with_unused_keys(access, given), access.caller.id
    log = Log(access.session, access.project, {answer.row for answer in given})
    last = {answer.row: log.classes.id_of(answer.label) for answer in given}
    news = {row for row in last if log.of[row].votes.get(user_id) != last[row]}
    # Confirming one's own answer settles a recheck too.
    settled = news | second_opinions.rechecked(access, last.keys() - news)
    counts = user_id not in access.project.set_aside
    reasons = _take_off_queue(access, log, settled, user_id) if counts else {}
    for answer in given:
        # A repeat is logged only for the sake of its key.
        if answer.row in settled or answer.key is not None:
            class_id = log.classes.id_of(answer.label)
            reason = reasons.get(answer.row, log.of[answer.row].reason)
            log.add(Entry(answer.row, AnswerKind.ANSWER, user_id, class_id, reason, answer.key))
    log.save()
    second_opinions.send_overlap(access, log, reasons)
    queue.renew(access, lease_seconds)
    return len(news)


def rule(access: Access, row: int, label: str | None) -> None:
    """An owner's word on a row, which no answer overrides. No label withdraws it."""
    access.require_to_change(Right.MANAGE)
    check_rows(access.project, [row])
    log = Log(access.session, access.project, [row])
    class_id = None if label is None else log.classes.id_of(label)
    if class_id != log.of[row].ruling:
        reason = _take_off_queue(access, log, [row], _NOBODY).get(row, AskReason.UNASKED)
        log.add(Entry(row, AnswerKind.RULING, access.caller.id, class_id, reason))
        log.save()


def undo(access: Access, row: int, lease_seconds: float) -> None:
    """Withdraw the caller's answer or skip, if there is one, and hand the row back to them."""
    access.require_to_change(Right.LABEL)
    session, project = access.session, access.project
    check_rows(project, [row])
    log = Log(session, project, [row])
    history = log.of[row]
    if access.caller.id in history.answerers:
        log.add(Entry(row, AnswerKind.UNDO, access.caller.id, None, history.reason))
        log.save()
        if not history.votes:
            _take_off_queue(access, log, [row], _NOBODY)
    elif not _withdraw_skip(access, row):
        return
    queue.hand_back(access, row, history.reason, lease_seconds)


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
        .where(Answer.kind != AnswerKind.RULING)
        .order_by(Answer.id.desc())
        .limit(10 * count)
    )
    standing: dict[int, int | None] = {}
    for row, class_id in entries:
        standing.setdefault(row, class_id)
    names = Classes(access.session, access.project.id).names
    own = [OwnAnswer(row=row, label=names[each]) for row, each in standing.items() if each]
    return own[:count]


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


def _take_off_queue(
    access: Access, log: Log, rows: Collection[int], user_id: int
) -> dict[int, AskReason]:
    """Return why each row was asked."""
    place = {"project": access.project.id, "rows": list(rows), "user": user_id}
    reasons = {
        row: reason
        for statement in (_DEQUEUE, _END_LEASES)
        for row, reason in access.session.connection().execute(statement, place)
    }
    if access.project.state == State.AUDITING:  # Every open row has a place in the audit.
        reasons |= {row: AskReason.AUDIT for row in rows if log.of[row].label() is None}
    return reasons
