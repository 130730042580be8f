"""What each project wants of the workers, lane by lane, and how that went."""

import time
from dataclasses import dataclass, fields
from functools import cache
from typing import Any

from sqlalchemy import Executable, func, select, update
from sqlalchemy.orm import Session

from rowcall.db.models import Job
from rowcall.db.parameters import PROJECT
from rowcall.db.upsert import insert_for
from rowcall.domain.nouns import Lane

MAX_FAILURES = 8
_NO_FAILURE = {"failure": None, "failure_count": 0, "retry_at": 0}


@dataclass(frozen=True)
class JobStatus:
    """A `Job` at one moment."""

    project_id: int
    lane: Lane
    wanted: int = 0
    done: int = 0
    failure: str | None = None
    failure_count: int = 0
    retry_at: float | None = 0
    progress: float | None = None

    @property
    def is_open(self) -> bool:
        return self.done < self.wanted

    @property
    def is_given_up(self) -> bool:
        return self.retry_at is None


STATUSES = select(*(getattr(Job, each.name) for each in fields(JobStatus)))
_OF_PROJECT = STATUSES.where(Job.project_id == PROJECT)


def of(session: Session, project_id: int) -> dict[Lane, JobStatus]:
    stored = session.connection().execute(_OF_PROJECT, {"project": project_id})
    unused = {lane: JobStatus(project_id, lane) for lane in Lane}
    return unused | {each.lane: JobStatus(*each) for each in stored}


def request(session: Session, project_id: int, lane: Lane) -> None:
    """Workers sweep for this, so no message can get lost. It earns a given-up job one more try."""
    connection = session.connection()
    first = {"project_id": project_id, "lane": lane, "wanted": 1}
    connection.execute(_request(connection.dialect.name), first)


def finish(session: Session, job: JobStatus) -> None:
    """In the transaction that stores the result. Requests since `job` was read stay open."""
    _update(session, job, done=job.wanted, progress=None, **_NO_FAILURE)


def report_progress(session: Session, job: JobStatus, share: float) -> None:
    _update(session, job, progress=share)


def record_failure(session: Session, job: JobStatus, cause: str) -> None:
    count = job.failure_count + 1
    retry_at = None if count >= MAX_FAILURES else time.time() + 0.1 * 2**count
    _update(session, job, failure=cause, failure_count=count, retry_at=retry_at)


def abandon(session: Session, job: JobStatus, cause: str) -> None:
    """Close a request that labeling can do without, and keep the cause."""
    finish(session, job)
    _update(session, job, failure=cause, failure_count=job.failure_count + 1)


def postpone(session: Session, job: JobStatus, seconds: float) -> None:
    """It waits for something outside, which uses up none of its tries."""
    _update(session, job, **_NO_FAILURE | {"retry_at": time.time() + seconds})


def forget_failure(session: Session, job: JobStatus) -> None:
    _update(session, job, **_NO_FAILURE)


def _update(session: Session, job: JobStatus, **values: Any) -> None:
    # Not if a worker that was taken for dead comes back after a later run.
    mine = (Job.project_id == job.project_id, Job.lane == job.lane, Job.done <= job.wanted)
    session.connection().execute(update(Job).where(*mine).values(values))


@cache
def _request(dialect: str) -> Executable:
    statement: Executable = insert_for(dialect, Job).on_conflict_do_update(
        index_elements=["project_id", "lane"],
        set_={"wanted": Job.wanted + 1, "retry_at": func.coalesce(Job.retry_at, 0)},
    )
    return statement
