"""Finds the jobs that are due, runs one, and records its failure."""

import logging
import threading
import time
from typing import NamedTuple

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.faults import describe_fault
from rowcall.db.models import Job, Project
from rowcall.domain.errors import RowcallError
from rowcall.domain.nouns import Lane
from rowcall.services.stores import jobs, removals
from rowcall.services.stores.jobs import MAX_FAILURES, JobStatus
from rowcall.worker.lanes import LANES

log = logging.getLogger(__name__)

# Up to here, scoring every row takes less time than handing it to another job.
SMALL_TABLE_ROWS = 20_000

# A job that kills its worker takes the others with it. Those that keep failing therefore take
# turns, so that only the culprit uses up its tries. A long one holds the others up only so long.
_SUSPECT_AFTER, _LONGEST_WAIT_SECONDS = 2, 120
_suspects_turn = threading.Lock()

_OPEN = (
    jobs.STATUSES.add_columns(Project.row_count <= SMALL_TABLE_ROWS)
    .join(Project)
    .where(Job.done < Job.wanted, Project.deleted == (Job.lane == Lane.PURGE))
    .where((Job.lane != Lane.LLM) | ~(Project.paused | Project.archived))
)


class OpenJob(NamedTuple):
    job: JobStatus
    queue: Lane
    """A small table is scored straight after its round, by the worker that has the model."""


def due_jobs(database: Database) -> list[OpenJob]:
    with database.read() as session:
        found = _open_jobs(session)
    return [each for each in found if _is_due(each.job)]


def run_due(database: Database, queue: Lane, project_id: int) -> None:
    """There may be none, if this was enqueued as its forerunner ended."""
    for lane in (Lane.LEARN, Lane.SCORE) if queue == Lane.LEARN else (queue,):
        for job, its_queue in due_jobs(database):
            if (job.project_id, job.lane, its_queue) == (project_id, lane, queue):
                _run_in_turn(database, job)


def record_crash(database: Database, queue: Lane, project_id: int) -> None:
    with database.write() as session:
        for job, its_queue in _locked_jobs(session, project_id):
            if its_queue == queue and not job.is_given_up:
                cause = "Its process was stopped, crashed or ran out of memory."
                _record_failure(session, job, cause, may_retry=True)


def _open_jobs(session: Session) -> list[OpenJob]:
    found = ((JobStatus(*job), is_small) for *job, is_small in session.connection().execute(_OPEN))
    return [
        OpenJob(job, Lane.LEARN if job.lane == Lane.SCORE and is_small else job.lane)
        for job, is_small in found
    ]


def _locked_jobs(session: Session, project_id: int) -> list[OpenJob]:
    session.get(Project, project_id, with_for_update={"key_share": True})
    return [each for each in _open_jobs(session) if each.job.project_id == project_id]


def _is_due(job: JobStatus) -> bool:
    must_wait = job.failure_count >= _SUSPECT_AFTER and _suspects_turn.locked()
    return (
        job.retry_at is not None and job.retry_at + must_wait * _LONGEST_WAIT_SECONDS <= time.time()
    )


def _run_in_turn(database: Database, job: JobStatus) -> None:
    has_turn = job.failure_count >= _SUSPECT_AFTER and _suspects_turn.acquire(blocking=False)
    try:
        if has_turn or _is_due(job):
            _run(database, job)
    finally:
        if has_turn:
            _suspects_turn.release()


def _run(database: Database, job: JobStatus) -> None:
    spec, began = LANES[job.lane], time.perf_counter()
    before = None
    try:
        with database.read() as session:
            before = session.get(Project, job.project_id)
        if spec.needs_rows and before and not before.row_count:
            with database.write() as session:
                jobs.finish(session, job)
        else:
            spec.run(database, job)
    except Exception as error:
        with database.read() as session:
            if job.lane != Lane.PURGE and _is_deleted(session, job):
                return  # Its data went from under it.
            if before and removals.any_since(session, before):
                return  # So did some of its rows. It is still due.
        log.exception("Project %d: %s failed", job.project_id, job.lane)
        with database.write() as session:
            for now, _ in _locked_jobs(session, job.project_id):
                if now.lane == job.lane:
                    _record_failure(session, now, _describe(error), may_retry=spec.retries_errors)
    else:
        log.info(
            "Project %d: %s took %.2f s", job.project_id, job.lane, time.perf_counter() - began
        )


def _record_failure(session: Session, job: JobStatus, cause: str, *, may_retry: bool) -> None:
    spec = LANES[job.lane]
    is_last = not may_retry or job.failure_count + 1 >= MAX_FAILURES
    record = spec.give_up if is_last else jobs.record_failure
    record(session, job, f"The worker failed while {spec.doing}. {cause}")


def _is_deleted(session: Session, job: JobStatus) -> bool:
    project = session.get(Project, job.project_id)
    return project is None or project.deleted


def _describe(error: Exception) -> str:
    match error:
        case RowcallError():
            return str(error)
        case MemoryError():
            return "It ran out of memory. Leave out some columns, or give the machine more."
        case OperationalError() | OSError():
            return describe_fault(error)
    return f"It hit a fault of its own ({type(error).__name__}); its log has the details."
