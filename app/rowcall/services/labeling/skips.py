"""Rows that an annotator passes on."""

import time

from sqlalchemy import case, delete, func, select, update
from sqlalchemy.orm import Session

from rowcall.db.models import Lease, Project, QueueRow, Skip
from rowcall.db.models.labeling import SKIPPED_RANK
from rowcall.domain.nouns import AskReason, Standing, State
from rowcall.services import progress
from rowcall.services.access import Access, Right, lock_project
from rowcall.services.labeling import handouts, keys
from rowcall.services.labeling.queue import AUDIT_LEASE_SECONDS
from rowcall.services.people import members
from rowcall.services.stores import standings

MOST_SKIPS = 3


def skip(
    access: Access,
    row: int,
    note: str,
    *,
    flag: bool = False,
    key: str | None = None,
    as_of: int | None = None,
) -> None:
    access.require_to_change(Right.LABEL)
    session, project, user_id = access.session, access.project, access.caller.id
    handouts.require_rows(access, [(row, as_of)])
    if not keys.spend(access, key):
        return
    lease = session.get(Lease, (project.id, row))
    queued = session.get(QueueRow, (project.id, row))
    session.merge(Skip(project_id=project.id, row=row, user_id=user_id, note=note, flagged=flag))
    # Any skip is noted, but only the queue chooses which rows annotators see.
    was_given = handouts.may_see(access, row)
    if queued is None and not was_given:
        return
    if lease is not None and lease.user_id != user_id:
        return  # The caller's lease expired, and the row has been passed on already.
    asked = lease or queued
    if lease is not None:
        session.delete(lease)
    if queued is None and standings.of(session, project, [row])[row] != Standing.UNVERIFIED:
        return  # It has an answer, and waits for no other.
    if _nobody_is_left(session, project, row, queued.not_for if queued else None):
        _give_up(session, project, row)
    elif was_given:
        reason = asked.reason if asked else AskReason.UNASKED
        session.merge(QueueRow(project_id=project.id, row=row, rank=SKIPPED_RANK, reason=reason))


def withdraw(access: Access, row: int) -> bool:
    """Return whether the caller had skipped the row."""
    session, project = access.session, access.project
    own = session.get(Skip, (project.id, row, access.caller.id))
    if own is None:
        return False
    session.delete(own)
    if own.final or handouts.may_see(access, row):
        session.execute(update(Skip).filter_by(project_id=project.id, row=row).values(final=False))
        progress.mark_changed(session, project)
    return True


def give_up_unclaimed(session: Session, seconds: float) -> None:
    """A skipped row that no colleague takes in time must not hold up the project."""
    leased = select(Lease.row).filter_by(project_id=QueueRow.project_id)
    in_audit = min(seconds, AUDIT_LEASE_SECONDS)
    patience = case((Project.state == State.AUDITING, in_audit), else_=seconds)
    unclaimed = session.execute(
        select(QueueRow.project_id, QueueRow.row)
        .join(Skip, (Skip.project_id == QueueRow.project_id) & (Skip.row == QueueRow.row))
        .join(Project, Project.id == QueueRow.project_id)
        .where(
            QueueRow.row.not_in(leased.where(Lease.expires_at > time.time())),
        )
        .group_by(QueueRow.project_id, QueueRow.row)
        .having(func.max(Skip.created_at + patience) < time.time())
    )
    for project_id, row in unclaimed.all():
        _give_up(session, lock_project(session, project_id), row)


def forget_plain(session: Session, project: Project) -> None:
    """People skip what fits no class, so a new class gives those rows another chance."""
    session.execute(delete(Skip).filter_by(project_id=project.id, flagged=False, note=""))


def passed_rows(session: Session, project_id: int) -> list[int]:
    query = select(Skip.row).filter_by(project_id=project_id, final=True).distinct()
    return list(session.scalars(query.order_by(Skip.row)))


def _nobody_is_left(session: Session, project: Project, row: int, answerer: int | None) -> bool:
    skipped = set(session.scalars(select(Skip.user_id).filter_by(project_id=project.id, row=row)))
    return len(skipped) >= MOST_SKIPS or members.labelers(session, project) <= {*skipped, answerer}


def _give_up(session: Session, project: Project, row: int) -> None:
    session.execute(update(Skip).filter_by(project_id=project.id, row=row).values(final=True))
    session.execute(delete(QueueRow).filter_by(project_id=project.id, row=row))
    progress.mark_changed(session, project)
