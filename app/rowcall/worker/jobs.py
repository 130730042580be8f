"""Finds the jobs that are due, runs one, and records its failure."""

import logging
import time
from contextlib import suppress

from sqlalchemy import bindparam, or_, select
from sqlalchemy.exc import NoResultFound, OperationalError

from rowcall.db.database import Database
from rowcall.db.faults import describe_fault
from rowcall.db.models import Project
from rowcall.domain.errors import RowcallError
from rowcall.services import progress
from rowcall.services.access import lock_project
from rowcall.worker.lanes import LANES

log = logging.getLogger(__name__)

_DUE = select(Project.id, Project.deleted, *(lane.is_due for lane in LANES.values())).where(
    Project.retry_at <= bindparam("now"), or_(*(lane.is_due for lane in LANES.values()))
)


def due_jobs(database: Database) -> list[tuple[str, int]]:
    with database.read() as session:
        found = session.connection().execute(_DUE, {"now": time.time()}).all()
    return [
        (name, project_id)
        for project_id, deleted, *due in found
        for name, is_due in zip(LANES, due, strict=True)
        if is_due and deleted == (name == "purge")
    ]


def run_job(database: Database, name: str, project_id: int) -> None:
    if (name, project_id) not in due_jobs(database):  # It was enqueued as its forerunner ended.
        return
    began = time.perf_counter()
    try:
        LANES[name].run(database, project_id)
    except Exception as error:
        log.exception("Project %d: %s failed", project_id, name)
        record_failure(database, name, project_id, _describe(error), raised=True)
    else:
        log.info("Project %d: %s took %.2f s", project_id, name, time.perf_counter() - began)


def record_failure(
    database: Database, name: str, project_id: int, cause: str, *, raised: bool = False
) -> None:
    """A job that was cut off, and did not raise, may well succeed the next time."""
    with suppress(NoResultFound), database.write() as session:
        lane, project = LANES[name], lock_project(session, project_id)
        failure = f"The worker failed while {lane.doing}. {cause}"
        is_last_try = project.failure_count + 1 >= progress.MAX_FAILURES
        if lane.drop and (raised or is_last_try):
            lane.drop(session, project, failure)
        else:
            progress.record_failure(project, failure)


def _describe(error: Exception) -> str:
    match error:
        case RowcallError():
            return str(error)
        case MemoryError():
            return "It ran out of memory. Leave out some columns, or give the machine more."
        case OperationalError() | OSError():
            return describe_fault(error)
    return f"It hit a fault of its own ({type(error).__name__}); its log has the details."
