"""Settles conflicting answers, and finds the given labels that a model doubts."""

from collections.abc import Iterator

import numpy as np
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import AnswerKind, Project
from rowcall.domain.nouns import AskReason, Lane
from rowcall.learning.annotators.checking import Findings, check_answers, is_check_due
from rowcall.learning.annotators.consensus import Votes
from rowcall.services.access import lock_project
from rowcall.services.labeling import team
from rowcall.services.stores import doubts, jobs
from rowcall.services.stores.answer_log import Log
from rowcall.services.stores.jobs import JobStatus
from rowcall.services.stores.row_history import Entry, RowHistory
from rowcall.worker.learners import Inputs, learner_for
from rowcall.worker.numbering import ClassIndex, row_numbers, row_positions

_DOUBTS_A_WRITE = 10_000


def request_if_due(session: Session, project: Project, given: Inputs) -> None:
    is_wanted = project.reask or given.known.external_count
    is_due = is_wanted and is_check_due(len(given.known.rows), project.reviewed_labels)
    last = given.jobs[Lane.REVIEW]
    if is_due and not (last.is_open or last.failure):  # It may be what kills the worker.
        jobs.request(session, project.id, Lane.REVIEW)


def review(database: Database, job: JobStatus) -> None:
    """Of the answers up to now, however many more come meanwhile."""
    given = learner_for(job.project_id).inputs(database)
    with database.read() as session:
        project = session.get_one(Project, job.project_id)
        shared = team.shared_rows(session, project)
    if project.generation != given.project.generation:
        return  # The classes have changed, so it starts again.
    findings = check_answers(given.loop.task, given.known, _votes(shared, given.classes))
    is_recounting = given.jobs[Lane.RECOUNT].is_open  # That ends by asking for another review.
    for part in [] if is_recounting else doubts.in_parts(_doubts(given, findings), _DOUBTS_A_WRITE):
        with database.write() as session:
            if lock_project(session, job.project_id).generation != given.project.generation:
                return
            doubts.replace(session, job.project_id, part)
    with database.write() as session:
        project = lock_project(session, job.project_id)
        if project.generation != given.project.generation:
            return
        if not is_recounting:
            _store_combined(session, project, shared, findings, given.classes)
            project.reviewed_labels = len(given.known.rows)
        jobs.finish(session, job)


def _votes(shared: dict[int, RowHistory], classes: ClassIndex) -> Votes:
    votes = [(row, *vote) for row, history in shared.items() for vote in history.votes.items()]
    rows, users, class_ids = np.array(votes, dtype=np.int64).reshape(-1, 3).T
    return Votes(row_positions(rows), users, classes.positions(class_ids))


def _store_combined(
    session: Session,
    project: Project,
    seen: dict[int, RowHistory],
    findings: Findings,
    classes: ClassIndex,
) -> None:
    class_ids = classes.ids_at(findings.combined_labels).tolist()
    news = {
        row: class_id
        for row, class_id in zip(row_numbers(findings.combined_rows), class_ids, strict=True)
        # The model must have no say in the answers that it is audited against.
        if seen[row].disputed and seen[row].reason != AskReason.AUDIT
        if (now := seen[row].label()) and now.class_id != class_id
    }
    log = Log(session, project, news)
    for row, class_id in news.items():
        if log.of[row].votes == seen[row].votes:
            log.add(Entry(row, AnswerKind.COMBINED, None, class_id))
    log.save()


def _doubts(given: Inputs, findings: Findings) -> Iterator[doubts.Found]:
    return zip(
        row_numbers(findings.doubted_rows),
        given.classes.ids_at(findings.doubted_labels).tolist(),
        given.classes.ids_at(findings.suggested).tolist(),
        findings.confidence.tolist(),
        strict=True,
    )
