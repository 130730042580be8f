"""Giving answers and taking them back."""

from collections.abc import Collection, Sequence
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import delete, exists, select

from rowcall.db.models import Answer, AnswerKind, Lease, QueueRow
from rowcall.db.parameters import PROJECT, ROWS, USER
from rowcall.domain.nouns import AskReason, State
from rowcall.domain.project_settings import ClassName
from rowcall.domain.texts import Name, Positive
from rowcall.services.access import Access, Right
from rowcall.services.labeling import handouts, keys, queue, second_opinions, skips
from rowcall.services.labeling.handouts import AsOf
from rowcall.services.stores.answer_log import Log
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.row_history import Entry

MAX_ANSWERS = 10_000
_NOBODY = 0


class GivenAnswer(BaseModel):
    model_config = ConfigDict(extra="forbid")

    row: Positive
    label: ClassName | None = None
    class_id: Annotated[
        Positive | None, Field(description="In place of `label`. No rename changes its meaning")
    ] = None
    key: Annotated[Name | None, Field(description="An answer with a used key is ignored")] = None
    as_of: AsOf = None

    @model_validator(mode="after")
    def _names_one_class(self) -> Self:
        if (self.label is None) == (self.class_id is None):
            raise ValueError("give either `label` or `class_id`")
        return self

    @property
    def chosen(self) -> str | int:
        return self.class_id or self.label or ""


class OwnAnswer(BaseModel):
    row: int
    class_id: int
    label: str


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
    .where(
        (Lease.user_id == USER)
        | ~exists().where(QueueRow.project_id == PROJECT, QueueRow.row == Lease.row)
    )
    .returning(Lease.row, Lease.reason)
)


def record(access: Access, given: Sequence[GivenAnswer], lease_seconds: float) -> int:
    """Store all of the answers or none, and return how many were news."""
    access.require_to_change(Right.LABEL)
    handouts.require_rows(access, ((answer.row, answer.as_of) for answer in given))
    given, user_id = _with_unused_keys(access, given), access.caller.id
    log = Log(access.session, access.project, {answer.row for answer in given})
    last = {answer.row: log.classes.id_of(answer.chosen) for answer in given}
    looks = handouts.spend_looks(access, [row for row in last if log.of[row].label()])
    repeats = {row for row in last if log.of[row].said_by(user_id) == last[row]}
    news = looks | (last.keys() - set(filter(log.is_answered, repeats)))
    # Whoever is asked again may confirm their own answer, and that settles the row too.
    settled = news | queue.held(access, last.keys() - news)
    counts = user_id not in access.project.set_aside
    reasons = _take_off_queue(access, log, settled, user_id) if counts else {}
    for answer in given:
        # A repeat is logged only for the sake of its key.
        if answer.row in settled or answer.key is not None:
            class_id = log.classes.id_of(answer.chosen)
            reason = reasons.get(answer.row, log.of[answer.row].reason)
            if answer.row in looks:
                reason = AskReason.SECOND_LOOK
                looks.remove(answer.row)
            log.add(Entry(answer.row, AnswerKind.ANSWER, user_id, class_id, reason, answer.key))
    log.save()
    second_opinions.send_overlap(access, log, reasons)
    queue.renew(access, lease_seconds)
    return len(news)


def rule(access: Access, row: int, label: str | None, as_of: int | None = None) -> None:
    """An owner's word on a row, which no answer overrides. No label withdraws it."""
    access.require_to_change(Right.MANAGE)
    handouts.require_rows(access, [(row, as_of)])
    log = Log(access.session, access.project, [row])
    class_id = None if label is None else log.classes.id_of(label)
    if class_id != log.of[row].ruling or (class_id and not log.is_answered(row)):
        reason = _take_off_queue(access, log, [row], _NOBODY).get(row, AskReason.UNASKED)
        log.add(Entry(row, AnswerKind.RULING, access.caller.id, class_id, reason))
        log.save()


def undo(
    access: Access, row: int, lease_seconds: float, key: str | None = None, as_of: int | None = None
) -> None:
    """Withdraw the caller's answer or skip, if any, and hand the row back if they may see it."""
    access.require_to_change(Right.LABEL)
    session, project = access.session, access.project
    handouts.require_rows(access, [(row, as_of)])
    if not keys.spend(access, key):
        return
    log = Log(session, project, [row])
    history = log.of[row]
    was_look = history.was_looking(access.caller.id)
    if access.caller.id in history.answerers:
        log.add(Entry(row, AnswerKind.UNDO, access.caller.id, None, history.reason))
        log.save()
        if not history.answers:
            _take_off_queue(access, log, [row], _NOBODY)
    elif not skips.withdraw(access, row):
        return
    if handouts.may_see(access, row):
        reason = second_opinions.reopen(access, row, history) or history.reason
        queue.hand_back(access, row, AskReason.SECOND_LOOK if was_look else reason, lease_seconds)


def latest(access: Access, count: int) -> list[OwnAnswer]:
    """The caller's last answers that still stand, to rows that they may see. Newest first."""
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
    visible = handouts.visible(access.session, access.membership, standing.keys())
    own = [
        OwnAnswer(row=row, class_id=each, label=names[each])
        for row, each in standing.items()
        if each and row in visible
    ]
    return own[:count]


def _with_unused_keys(access: Access, given: Sequence[GivenAnswer]) -> list[GivenAnswer]:
    used = keys.spent(access, [answer.key for answer in given if answer.key is not None])
    unused = []
    for answer in given:
        if answer.key not in used:
            unused.append(answer)
        if answer.key is not None:
            used.add(answer.key)
    return unused


def _take_off_queue(
    access: Access, log: Log, rows: Collection[int], user_id: int
) -> dict[int, AskReason]:
    """Return why each row was asked."""
    place = {"project": access.project.id, "rows": list(rows), "user": user_id}
    reasons: dict[int, AskReason] = {
        row: reason
        for statement in (_DEQUEUE, _END_LEASES)
        for row, reason in access.session.connection().execute(statement, place)
        if reason != AskReason.SECOND_LOOK  # Whether an answer is a look is for its handout to say.
    }
    if access.project.state == State.AUDITING:  # Every open row has a place in the audit.
        reasons |= {row: AskReason.AUDIT for row in rows if not log.is_answered(row)}
    return reasons
