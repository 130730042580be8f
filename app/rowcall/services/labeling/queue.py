"""The rows that wait for a person, and who holds which."""

import math
import time
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, bindparam, delete, exists, func, insert, select, update
from sqlalchemy.orm import Session

from rowcall.db.models import Lease, Membership, Project, QueueRow, RowLabel, Skip
from rowcall.db.models.labeling import SKIPPED_RANK
from rowcall.db.parameters import NOW, PROJECT, USER
from rowcall.domain.nouns import AskReason, Lane, Source, Standing, State
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.labeling import handouts
from rowcall.services.managing import imports
from rowcall.services.stores import cells, guesses, jobs, predictions, standings
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import with_guesses

MIN_QUEUE = 20
ROWS_PER_ANNOTATOR = 10
ACTIVE_SECONDS = 300
# An audit counts only an unbroken run of answers, so one abandoned row holds up all behind it.
AUDIT_LEASE_SECONDS = 90

_ASKING = (State.LABELING, State.AUDITING)


class Question(NamedTuple):
    row: int
    reason: AskReason
    standing: Standing
    """As the round saw it."""


class QueuedRow(BaseModel):
    row: int
    id: str | None = Field(None, description="The cell of `id_column`, if the project has one")
    cells: dict[str, str]
    guess: str | None = Field(None, description="The model's, if an owner has turned that on")


class Leased(BaseModel):
    rows: list[QueuedRow]
    reason: str | None = Field(description="Why there are no rows")
    as_of: int = Field(description=handouts.ABOUT_AS_OF)


_EXPIRE = delete(Lease).where(Lease.project_id == PROJECT, Lease.expires_at <= NOW)
_HELD = (
    select(Lease.row, Lease.position)
    .where(Lease.project_id == PROJECT, Lease.user_id == USER)
    .order_by(Lease.position)
)
_FREE = (
    select(QueueRow.row, QueueRow.reason)
    .where(
        QueueRow.project_id == PROJECT,
        QueueRow.not_for.is_distinct_from(USER),
        ~exists().where(Lease.project_id == PROJECT, Lease.row == QueueRow.row),
        ~exists().where(Skip.project_id == PROJECT, Skip.row == QueueRow.row, Skip.user_id == USER),
    )
    .order_by(QueueRow.rank)
    .limit(bindparam("count"))
)
_CLAIM = insert(Lease)
_RENEW = update(Lease).where(
    Lease.project_id == PROJECT, Lease.user_id == USER, Lease.expires_at > NOW
)


def lease(access: Access, count: int, seconds: float) -> Leased:
    """Up to `count` rows, those that the caller holds already first."""
    access.require(Right.LABEL)
    project = access.project
    if access.membership.active_at < time.time() - ACTIVE_SECONDS / 10:
        access.membership.active_at = time.time()
    if closed := _why_closed(access):
        return Leased(rows=[], reason=closed, as_of=project.generation)
    rows = _claim(access, count, seconds)
    if len(rows) < count:
        _ask_for_more(access, starved=not rows)
    found = blind_cells(access, rows)
    shown = _guesses(access, rows) if project.show_guess else {}
    queued = [
        QueuedRow(
            row=row,
            id=found[row].get(project.id_column or ""),
            cells=found[row],
            guess=shown.get(row),
        )
        for row in rows
    ]
    reason = None if rows else _why_empty(access)
    return Leased(rows=queued, reason=reason, as_of=project.generation)


def blind_cells(access: Access, rows: list[int]) -> dict[int, dict[str, str]]:
    """For someone who labels them: with a blank for the file's label, and without suggestions."""
    project = access.project
    hidden = with_guesses(project)
    return {
        row: {
            name: "" if name == project.label_column else text
            for name, text in own.items()
            if name not in hidden
        }
        for row, own in cells.read_rows(access.session, project, rows).items()
    }


def renew(access: Access, seconds: float) -> None:
    """Answering does that, not asking: a page left open must not hold its rows for ever."""
    who = {"project": access.project.id, "user": access.caller.id, "now": time.time()}
    access.session.connection().execute(_RENEW, who | {"expires_at": _expiry(access, seconds)})


def held(access: Access, rows: Collection[int]) -> set[int]:
    """Those of the rows that are leased to the caller."""
    if not rows:
        return set()
    who = {"project": access.project.id, "user": access.caller.id}
    return set(access.session.connection().scalars(_HELD, who)).intersection(rows)


def hand_back(access: Access, row: int, reason: AskReason, seconds: float) -> None:
    """Ahead of the caller's other rows, unless someone else holds it by now."""
    place = {"project_id": access.project.id, "row": row}
    if access.session.get(Lease, place) is None:
        held = {"user_id": access.caller.id, "position": -1, "expires_at": _expiry(access, seconds)}
        access.session.add(Lease(**place, **held, reason=reason))
    if reason == AskReason.SECOND_LOOK:
        handouts.record(access.session, [place | {"user_id": access.caller.id, "reason": reason}])


def release(access: Access) -> None:
    access.require(Right.LABEL)
    access.session.execute(
        delete(Lease).filter_by(project_id=access.project.id, user_id=access.caller.id)
    )
    handouts.forget_void(access)


def wanted_size(session: Session, project: Project) -> int:
    """How many rows the method should queue. Rows that are spoken for come on top."""
    now = time.time()
    active = _count(session, Membership, project, Membership.active_at > now - ACTIVE_SECONDS)
    leased = _count(session, Lease, project, Lease.expires_at > now)
    waiting = _count(session, QueueRow, project, QueueRow.rank == SKIPPED_RANK)
    tenth = math.ceil(count_human_labels(session, project) / 10)
    return max(MIN_QUEUE, tenth, active * ROWS_PER_ANNOTATOR) + leased + waiting


def is_active(member: Membership) -> bool:
    return member.active_at > time.time() - ACTIVE_SECONDS


def count_human_labels(session: Session, project: Project) -> int:
    return _count(session, RowLabel, project, RowLabel.source == Source.HUMAN)


def refill(
    session: Session, project: Project, questions: Sequence[Question], not_for: Mapping[int, int]
) -> None:
    """Put a round's rows in place of the last round's."""
    in_project = QueueRow.project_id == project.id
    session.execute(delete(QueueRow).where(in_project, QueueRow.rank >= 0))
    waiting = set(session.scalars(select(QueueRow.row).where(in_project)))
    # People went on working while the round ran.
    today = standings.of(session, project, [each.row for each in questions])
    fresh = [
        {"project_id": project.id, "row": row, "rank": rank, "reason": reason}
        | {"not_for": not_for.get(row)}
        for rank, (row, reason, standing) in enumerate(questions)
        if row not in waiting and today[row] == standing
    ]
    if fresh:
        session.connection().execute(insert(QueueRow), fresh)
    passed = exists().where(Skip.project_id == project.id, Skip.row == QueueRow.row, Skip.final)
    session.execute(delete(QueueRow).where(in_project, QueueRow.rank >= 0, passed))
    if len(questions) < project.queue_size:
        # The asking is coming to an end, and rows leased earlier would overspend the budget.
        queued = exists().where(in_project, QueueRow.row == Lease.row)
        session.execute(delete(Lease).where(Lease.project_id == project.id, ~queued))


def _claim(access: Access, count: int, seconds: float) -> list[int]:
    connection, now = access.session.connection(), time.time()
    who = {"project": access.project.id, "user": access.caller.id, "now": now}
    connection.execute(_EXPIRE, who)
    held = connection.execute(_HELD, who).all()
    rows = [row for row, _ in held[:count]]
    if len(rows) == count:
        return rows
    free = connection.execute(_FREE, who | {"count": count - len(rows)}).all()
    until = _expiry(access, seconds)
    mine = {"project_id": access.project.id, "user_id": access.caller.id}
    claims = [
        mine | {"row": row, "reason": reason, "position": position, "expires_at": until}
        for position, (row, reason) in enumerate(free, held[-1].position + 1 if held else 0)
    ]
    if claims:
        connection.execute(_CLAIM, claims)
        handouts.record(access.session, claims)
    return rows + [row for row, _ in free]


def _expiry(access: Access, seconds: float) -> float:
    is_audit = access.project.state == State.AUDITING
    return time.time() + (min(seconds, AUDIT_LEASE_SECONDS) if is_audit else seconds)


def _guesses(access: Access, rows: list[int]) -> dict[int, str]:
    """Never in an audit or for a row with a label, which prove nothing unless they are blind.

    Nor in a search, where a wrong guess that someone accepts loses the row for good.
    """
    session, project = access.session, access.project
    if project.state != State.LABELING:
        return {}
    sighted = select(Lease.row).filter_by(project_id=project.id, reason=AskReason.DOUBT)
    names, set_id = Classes(session, project.id).names, project.prediction_set_id
    class_ids = {
        row: int(guesses.ruled_classes(session, project.id, row, row)[0])
        or int(predictions.read(session, set_id, row, row)["class_id"][0])
        for row in session.scalars(sighted.where(Lease.row.in_(rows))).all()
    }
    return {row: names[each] for row, each in class_ids.items() if each}


def _ask_for_more(access: Access, *, starved: bool) -> None:
    session, project = access.session, access.project
    if project.state not in _ASKING or _is_learning(jobs.of(session, project.id)):
        return
    # One client that asks for more than there is would only race the worker, and spoil the seed.
    crowded = starved or _count(session, Lease, project, Lease.user_id != access.caller.id)
    if crowded and wanted_size(session, project) > project.queue_size:
        progress.mark_changed(session, project)


def _is_learning(work: progress.Jobs) -> bool:
    return work[Lane.LEARN].is_open or work[Lane.RECOUNT].is_open


def _why_closed(access: Access) -> str | None:
    if access.project.archived:
        return "This project is archived."
    if access.project.paused:
        return "An owner has paused this project."
    if access.caller.id in access.project.set_aside:
        return "An owner has set your answers aside, so you get no rows."
    return None


def _why_empty(access: Access) -> str:
    project = access.project
    work = jobs.of(access.session, project.id)
    state, detail = progress.standing(project, work)
    if state not in _ASKING:
        return imports.with_cause(access, detail)
    if _is_learning(work):
        return "The model is choosing the next rows. They follow in a moment."
    if _count(access.session, Lease, project):
        return "Colleagues hold the remaining rows."
    return "The remaining rows wait for someone else's answer."


def _count(
    session: Session,
    model: type[Lease | Membership | QueueRow | RowLabel],
    project: Project,
    *conditions: ColumnElement[bool],
) -> int:
    query = select(func.count()).where(model.project_id == project.id, *conditions)
    return session.execute(query).scalar_one()
