"""Finds the jobs that are due, runs one, and records its failure."""

import logging
import time
from typing import NamedTuple

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.faults import describe_fault
from rowcall.db.models import Job, Project
from rowcall.db.parameters import NOW
from rowcall.domain.errors import RowcallError
from rowcall.domain.nouns import Lane
from rowcall.services.stores import jobs
from rowcall.services.stores.jobs import MAX_FAILURES, JobStatus
from rowcall.worker.lanes import LANES

log = logging.getLogger(__name__)

# Up to here, scoring every row takes less time than handing it to another job.
SMALL_TABLE_ROWS = 20_000

_OPEN = (
    jobs.STATUSES.add_columns(Project.row_count <= SMALL_TABLE_ROWS)
    .join(Project)
    .where(Job.done < Job.wanted, Project.deleted == (Job.lane == Lane.PURGE))
)
_DUE = _OPEN.where(Job.retry_at <= NOW)


class DueJob(NamedTuple):
    job: JobStatus
    is_small: bool

    @property
    def runs_in(self) -> Lane:
        """A small table is scored straight after its round, by the worker that has the model."""
        return Lane.LEARN if self.job.lane == Lane.SCORE and self.is_small else self.job.lane


def due_jobs(database: Database) -> list[DueJob]:
    with database.read() as session:
        found = session.connection().execute(_DUE, {"now": time.time()})
        return [DueJob(JobStatus(*status), is_small) for *status, is_small in found]


def run_due(database: Database, lane: Lane, project_id: int) -> None:
    """There may be none, if this was enqueued as its forerunner ended."""
    for each in (Lane.LEARN, Lane.SCORE) if lane == Lane.LEARN else (lane,):
        for due in due_jobs(database):
            if (due.job.project_id, due.job.lane) == (project_id, each) and lane in (
                each,
                due.runs_in,
            ):
                _run(database, due.job)


def record_failure(
    database: Database, lane: Lane, project_id: int, cause: str, *, raised: bool = False
) -> None:
    """A job that was cut off, and did not raise, may well succeed the next time."""
    spec = LANES[lane]
    with database.write() as session:
        session.get(Project, project_id, with_for_update={"key_share": True})
        if job := _open_job(session, lane, project_id):
            is_last = job.failure_count + 1 >= MAX_FAILURES or (raised and not spec.retries_errors)
            record = spec.give_up if is_last else jobs.record_failure
            record(session, job, f"The worker failed while {spec.doing}. {cause}")


def _run(database: Database, job: JobStatus) -> None:
    began = time.perf_counter()
    try:
        LANES[job.lane].run(database, job)
    except Exception as error:
        with database.read() as session:
            if _open_job(session, job.lane, job.project_id) is None and _is_deleted(session, job):
                return  # Its data went from under it.
        log.exception("Project %d: %s failed", job.project_id, job.lane)
        record_failure(database, job.lane, job.project_id, _describe(error), raised=True)
    else:
        log.info(
            "Project %d: %s took %.2f s", job.project_id, job.lane, time.perf_counter() - began
        )


def _open_job(session: Session, lane: Lane, project_id: int) -> JobStatus | None:
    found = session.execute(_OPEN.where(Job.project_id == project_id, Job.lane == lane)).first()
    return JobStatus(*found[:-1]) if found else None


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
