"""Who is asked about a row that has an answer: for overlap, or for a second look."""

import random
from collections.abc import Collection, Mapping

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from rowcall.db.models import Answer, Membership, Project, QueueRow
from rowcall.db.models.labeling import SECOND_OPINION_RANK
from rowcall.domain.nouns import AskReason, Role, State
from rowcall.services.access import Access
from rowcall.services.labeling import handouts, queue
from rowcall.services.people import members
from rowcall.services.stores.answer_log import Log
from rowcall.services.stores.row_history import RowHistory

# Not an audit's rows: a second answer that changed one would withdraw the certificate.
_OVERLAPPED = (AskReason.START, AskReason.DOUBT, AskReason.SEARCH)
PATIENCE = 20
"""The answers of their own after which someone gets an audit's look that no colleague took."""


def send_overlap(access: Access, log: Log, reasons: Mapping[int, AskReason]) -> None:
    """Of rows that were just answered, with why each was asked."""
    project = access.project
    chosen = [
        row
        for row, reason in reasons.items()
        if project.overlap
        and reason in _OVERLAPPED
        and len(log.of[row].answers) == 1
        and random.Random(f"{project.seed} {row}").random() < project.overlap
    ]
    _enqueue(access.session, project, dict.fromkeys(chosen, access.caller.id))


def reopen(access: Access, row: int, history: RowHistory) -> AskReason | None:
    """If the caller has taken back an overlap's answer, the row waits for one again."""
    is_final = history.ruling is not None or history.reason == AskReason.AUDIT
    if (
        handouts.reason_for(access, row) != AskReason.OVERLAP
        or is_final
        or len(history.answers) != 1
    ):
        return None
    _enqueue(access.session, access.project, {row: history.answers[0].user_id})
    return AskReason.OVERLAP


def kept_from_looks(
    session: Session, project: Project, rows: Collection[int], is_all: bool
) -> dict[int, int]:
    """By row, the user whom its look should not go to, if any. `is_all` that is left to ask."""
    if not rows:
        return {}
    able = members.labelers(session, project)
    found = session.scalars(select(Membership).filter_by(project_id=project.id))
    team = {each.user_id: each for each in found if each.user_id in able}
    kept, is_auditing = {}, project.state == State.AUDITING
    expected = {id for id, each in team.items() if queue.is_active(each)}
    if not (is_auditing and is_all):  # Or a certificate would wait for someone who may not come.
        expected |= {id for id, each in team.items() if each.role == Role.ANNOTATOR}
    for row, history in Log(session, project, rows).of.items():
        answerers = [each.user_id for each in history.answers if each.user_id in team]
        # Or a wrong answer would be a way to ask for any row. An audit shows its rows anyway.
        unasked = [each for each in answerers if not handouts.visible(session, team[each], [row])]
        if unasked and not is_auditing:
            kept[row] = unasked[0]
        elif answerers and expected - {answerers[-1]}:
            is_overdue = is_auditing and _has_waited(session, project, answerers[-1], row)
            kept |= {} if is_overdue else {row: answerers[-1]}
    return kept


def _has_waited(session: Session, project: Project, user_id: int, row: int) -> bool:
    """Answers of the same round do not count, since the look was not yet queued."""
    own = select(Answer.id, Answer.round).filter_by(project_id=project.id, user_id=user_id)
    last = session.execute(own.filter_by(row=row).order_by(Answer.id.desc()).limit(1)).one()
    later = own.where(Answer.id > last.id, Answer.round > last.round).limit(PATIENCE)
    return len(session.execute(later).all()) == PATIENCE


def _enqueue(session: Session, project: Project, not_for: Mapping[int, int]) -> None:
    if not not_for:
        return
    queued = select(QueueRow.row).filter_by(project_id=project.id).where(QueueRow.row.in_(not_for))
    same = {"project_id": project.id, "rank": SECOND_OPINION_RANK, "reason": AskReason.OVERLAP}
    fresh = not_for.keys() - set(session.scalars(queued))
    if fresh:
        entries = [same | {"row": row, "not_for": not_for[row]} for row in sorted(fresh)]
        session.connection().execute(insert(QueueRow), entries)
