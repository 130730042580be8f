"""Settles conflicting answers, and finds the given labels that a model doubts."""

from itertools import islice

import numpy as np
from sqlalchemy import delete
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import AnswerKind, Doubt, Project
from rowcall.domain.nouns import AskReason, State
from rowcall.learning.checking import Findings, check_answers, is_check_due
from rowcall.learning.consensus import Votes
from rowcall.learning.method import Answers
from rowcall.services.access import lock_project
from rowcall.services.labeling import second_opinions, team
from rowcall.services.stores.answer_log import Entry, Log, RowHistory
from rowcall.worker.learners import LearnedRound

_MOST_DOUBTS = 1000


def request_if_due(project: Project, answers: Answers) -> None:
    human = len(answers.rows) - answers.imported
    is_idle = project.reviews_done == project.review_requests
    if (
        project.reask
        and is_idle
        and is_check_due(human, project.reviewed_labels - answers.imported)
    ):
        project.review_requests += 1


def review(database: Database, learned: LearnedRound, request: int) -> None:
    project_id, class_ids = learned.project.id, learned.class_ids
    with database.read() as session:
        before = session.get_one(Project, project_id)
        shared = team.shared_rows(session, before)
    if before.generation != learned.project.generation or before.recounts_due:
        return  # The classes have changed. It is due again after the next round.
    findings = check_answers(learned.loop.task, learned.answers, _votes(shared, class_ids))
    with database.write() as session:
        project = lock_project(session, project_id)
        if project.generation != before.generation:
            return
        _store_combined(session, project, shared, findings, class_ids)
        _store_doubts(session, project, learned, findings)
        project.reviews_done = request
        project.reviewed_labels = len(learned.answers.rows)


def drop(_: Session, project: Project, cause: str) -> None:
    project.reviews_done, project.failure = project.review_requests, cause


def _votes(shared: dict[int, RowHistory], class_ids: list[int]) -> Votes:
    votes = [
        (row - 1, user_id, class_ids.index(class_id))
        for row, history in shared.items()
        for user_id, class_id in history.votes.items()
    ]
    return Votes(*np.array(votes, dtype=np.int64).reshape(-1, 3).T)


def _store_combined(
    session: Session,
    project: Project,
    seen: dict[int, RowHistory],
    findings: Findings,
    class_ids: list[int],
) -> None:
    combined = zip((findings.combined_rows + 1).tolist(), findings.combined_labels, strict=True)
    news = {
        row: class_ids[label]
        for row, label in combined
        # The model must have no say in the answers that it is audited against.
        if seen[row].disputed and seen[row].reason != AskReason.AUDIT
        if (now := seen[row].label()) and now.class_id != class_ids[label]
    }
    log = Log(session, project, news)
    for row, class_id in news.items():
        if log.of[row].votes == seen[row].votes:
            log.add(Entry(row, AnswerKind.COMBINED, None, class_id))
    log.save()


def _store_doubts(
    session: Session, project: Project, learned: LearnedRound, findings: Findings
) -> None:
    answers, class_ids = learned.answers, learned.class_ids
    given = dict(zip(answers.rows.tolist(), answers.labels.tolist(), strict=True))
    found = zip(
        findings.doubted_rows.tolist(), findings.suggested, findings.confidence, strict=True
    )
    doubts = [
        Doubt(
            project_id=project.id,
            row=row + 1,
            doubted_class_id=class_ids[given[row]],
            suggested_class_id=class_ids[suggested],
            confidence=float(confidence),
        )
        for row, suggested, confidence in islice(found, _MOST_DOUBTS)
    ]
    session.execute(delete(Doubt).filter_by(project_id=project.id))
    session.add_all(doubts)
    if project.reask and project.state != State.CERTIFIED:
        second_opinions.send_rechecks(session, project, [each.row for each in doubts])
