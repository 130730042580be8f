"""Rows that are asked a second time: a blind share of all, or those that the model doubts."""

import random
from collections.abc import Collection, Mapping

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from rowcall.db.models import Answer, Membership, Project, QueueRow
from rowcall.db.models.labeling import SECOND_OPINION_RANK
from rowcall.domain.nouns import AskReason
from rowcall.services.access import Access
from rowcall.services.labeling import handouts
from rowcall.services.people import members
from rowcall.services.stores.answer_log import Log
from rowcall.services.stores.row_history import RowHistory

# Not an audit's rows: a second answer that changed one would withdraw the certificate.
_OVERLAPPED = (AskReason.START, AskReason.DOUBT)
_SECOND = (AskReason.OVERLAP, AskReason.RECHECK)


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
    labelers, own = members.labelers(session, project), set()
    if len(labelers) == 1:
        own = handouts.visible(session, session.get_one(Membership, (project.id, *labelers)), fresh)
    answerers = {
        # Or an answer that is undone in time would be a way to ask for any row.
        row: None if row in own else next(iter(history.votes), None)
        for row, history in Log(session, project, fresh).of.items()
        if _has_one_opinion(history)
    }
    _enqueue(session, project, answerers, AskReason.RECHECK)


def reopen(access: Access, row: int, history: RowHistory) -> AskReason | None:
    """If the caller has taken back a second opinion, the row waits for one again. Returns why."""
    reason = handouts.reason_for(access, row)
    if reason not in _SECOND or not _has_one_opinion(history):
        return None
    _enqueue(access.session, access.project, {row: next(iter(history.votes), None)}, reason)
    return reason


def _has_one_opinion(history: RowHistory) -> bool:
    is_final = history.ruling is not None or history.reason == AskReason.AUDIT
    return history.label() is not None and len(history.votes) <= 1 and not is_final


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
