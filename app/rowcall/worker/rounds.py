"""The fast lane: learn from the answers and refresh the queue."""

import time

from sqlalchemy import delete
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import CertificateRecord, Project, Round
from rowcall.domain.audit import Goal
from rowcall.domain.nouns import AskReason, Lane, Standing
from rowcall.learning.loop import Outcome
from rowcall.services import progress
from rowcall.services.access import lock_project
from rowcall.services.labeling import queue, second_opinions
from rowcall.services.rules import upkeep
from rowcall.services.stores import audits, jobs
from rowcall.services.stores.jobs import JobStatus
from rowcall.worker import reviewing, saved_state
from rowcall.worker.learners import FittedRound, Inputs, learner_for
from rowcall.worker.llm import asking
from rowcall.worker.numbering import row_numbers

_RECENT_ROUNDS = 50
_OLDER_ROUNDS = 100


def run_round(database: Database, job: JobStatus) -> None:
    with database.read() as session:
        is_recounting = jobs.of(session, job.project_id)[Lane.RECOUNT].is_open
    if is_recounting:  # That ends by asking for a round.
        with database.write() as session:
            _finish(session, job)
        return
    learner = learner_for(job.project_id)
    with learner.lock:
        began = time.perf_counter()
        with database.read() as session:  # A change from here on may miss the upkeep.
            job = jobs.of(session, job.project_id)[Lane.LEARN]
        derived_as_of = upkeep.run(database, job.project_id).generation
        given = learner.inputs(database)
        if given.jobs[Lane.RECOUNT].is_open or given.project.generation != derived_as_of:
            return
        before = given.project
        with database.read() as session:
            queue_size = queue.wanted_size(session, before)
        outcome = given.loop.advance(given.known, given.state, queue_size, _goal(before))
        changes = saved_state.pack_changes(outcome.state, given.stored)
        with database.write() as session:
            project = lock_project(session, before.id)
            if (project.round, project.generation) != (before.round, before.generation):
                return
            certificates = _new_certificates(session, project, given, outcome)
            is_proved = certificates or outcome.certificate
            if is_proved and progress.revision(session, project) != job.wanted:
                return  # An answer that the proof rests on may have changed.
            audits.issue(session, project, certificates)
            project.round, project.queue_size = project.round + 1, queue_size
            saved_state.store(session, project.id, changes)
            _store_outcome(session, project, given, outcome)
            _add_to_history(session, project, given, outcome, time.perf_counter() - began)
            reviewing.request_if_due(session, project, given)
            asking.request_if_due(session, project)
            _finish(session, job)
        learner.latest = FittedRound(project.round, given, outcome, outcome.state)


def _goal(project: Project) -> Goal:
    return Goal(
        None if project.finds else project.target_accuracy,
        project.audit,
        project.second_look,
        project.reask,
        project.target_recall,
        project.stopped_rows,
    )


def _finish(session: Session, job: JobStatus) -> None:
    """The answer that brought this round also earns the other given-up jobs another try."""
    jobs.finish(session, job)
    for other in jobs.of(session, job.project_id).values():
        if other.is_given_up:
            jobs.request(session, job.project_id, other.lane)


def _new_certificates(
    session: Session, project: Project, given: Inputs, outcome: Outcome
) -> list[CertificateRecord]:
    found = outcome.certificates
    proved = [(each, found[each.number]) for each in outcome.state.audits if each.number in found]
    if not proved:
        return []
    return audits.unissued(session, project, proved, outcome.certificate, given.classes.names)


def _store_outcome(session: Session, project: Project, given: Inputs, outcome: Outcome) -> None:
    audits.save(session, project, given.stored.audits, outcome.state.audits)
    if outcome.state.request != given.stored.request:  # Or it would undo one that came meanwhile.
        project.audit_request = outcome.state.request
    for audit in outcome.state.audits:
        if audit.proof and (shortfall := outcome.shortfalls.get(audit.number)):
            audits.withdraw(session, project, shortfall, row_numbers([audit.rows.start]))
    project.state, project.detail = outcome.phase, outcome.detail
    if outcome.relabeled:
        jobs.request(session, project.id, Lane.SCORE)
    _refill_queue(session, project, given, outcome)


def _refill_queue(session: Session, project: Project, given: Inputs, outcome: Outcome) -> None:
    asked = dict(zip(row_numbers(outcome.ask), outcome.reasons, strict=True))
    split = set(row_numbers(given.known.standing(Standing.SPLIT)))
    looks = {
        row: Standing.SPLIT if row in split else Standing.SINGLE
        for row, reason in asked.items()
        if reason == AskReason.SECOND_LOOK
    }
    questions = [
        queue.Question(row, reason, looks.get(row, Standing.UNVERIFIED))
        for row, reason in asked.items()
    ]
    not_for = second_opinions.kept_from_looks(session, project, looks, len(looks) == len(asked))
    queue.refill(session, project, questions, not_for)


def _add_to_history(
    session: Session, project: Project, given: Inputs, outcome: Outcome, seconds: float
) -> None:
    facts = {
        "withdrawn": audits.last_withdrawal(session, project),
        "sought_class_id": given.classes.sought_id,
        "generation": project.generation,
    }
    session.add(
        Round(
            project_id=project.id,
            number=project.round,
            human_labels=len(given.known.answers),
            report=outcome.report.model_dump(),
            outlook=outcome.outlook.model_dump() | facts,
            seconds=seconds,
        )
    )
    _thin_history(session, project)


def _thin_history(session: Session, project: Project) -> None:
    """Keep the recent rounds and an even spread of the rest, so that history has a fixed size."""
    older = project.round - _RECENT_ROUNDS
    if older > _OLDER_ROUNDS:
        spacing = 2 ** (older // _OLDER_ROUNDS).bit_length()
        session.execute(
            delete(Round).where(
                Round.project_id == project.id, Round.number < older, Round.number % spacing != 1
            )
        )
