"""Rows that are asked a second time: a blind share of all, or those that the model doubts."""

import random
from collections.abc import Collection, Mapping

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from rowcall.db.models import Answer, Lease, Project, QueueRow
from rowcall.db.models.labeling import SECOND_OPINION_RANK
from rowcall.domain.nouns import AskReason
from rowcall.services.access import Access
from rowcall.services.people import members
from rowcall.services.stores.answer_log import Log

# Not an audit's rows: a second answer that changed one would withdraw the certificate.
_OVERLAPPED = (AskReason.START, AskReason.DOUBT)


def send_overlap(access: Access, log: Log, reasons: Mapping[int, AskReason]) -> None:
    """Of rows that were just answered, with why each was asked."""
    project = access.project
    chosen = [
        row
        for row, reason in reasons.items()
        if project.overlap
        and reason in _OVERLAPPED
        and len(log.of[row].votes) == 1
        and random.Random(f"{project.seed} {row}").random() < project.overlap
    ]
    _enqueue(access.session, project, dict.fromkeys(chosen, access.caller.id), AskReason.OVERLAP)


def send_rechecks(session: Session, project: Project, rows: Collection[int]) -> None:
    """Each row once: to someone else, or to the same person if they label alone."""
    asked = select(Answer.row).filter_by(project_id=project.id, reason=AskReason.RECHECK)
    fresh = set(rows) - set(session.scalars(asked.where(Answer.row.in_(rows))))
    log, is_alone = Log(session, project, fresh), len(members.labelers(session, project)) == 1
    first_answerers = {
        row: None if is_alone else next(iter(history.votes), None)
        for row, history in log.of.items()
        if len(history.votes) <= 1 and history.ruling is None and history.reason != AskReason.AUDIT
    }
    _enqueue(session, project, first_answerers, AskReason.RECHECK)


def rechecked(access: Access, rows: Collection[int]) -> set[int]:
    """Those of the rows that the caller holds for a recheck."""
    if not rows:
        return set()
    held = select(Lease.row).filter_by(
        project_id=access.project.id, user_id=access.caller.id, reason=AskReason.RECHECK
    )
    return set(access.session.scalars(held)).intersection(rows)


def _enqueue(
    session: Session, project: Project, not_for: Mapping[int, int | None], reason: AskReason
) -> None:
    if not not_for:
        return
    queued = select(QueueRow.row).filter_by(project_id=project.id).where(QueueRow.row.in_(not_for))
    same = {"project_id": project.id, "rank": SECOND_OPINION_RANK, "reason": reason}
    fresh = not_for.keys() - set(session.scalars(queued))
    if fresh:
        entries = [same | {"row": row, "not_for": not_for[row]} for row in sorted(fresh)]
        session.connection().execute(insert(QueueRow), entries)
