"""Runs jobs on DBOS: one at a time for each project and lane, on whichever worker is free."""

import sqlite3
import time
from contextlib import closing

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions
from dbos import error as dbos_errors

from app.db.database import Database
from app.db.sqlite_files import JOBS_FILE
from app.services.progress import MAX_FAILURES
from app.worker import jobs

_RECHECK_SECONDS = 1.0


class Dispatcher:
    def __init__(self, database: Database, worker_id: str) -> None:
        self._database = database
        self._sent: dict[tuple[str, int], float] = {}
        DBOS(
            config={
                "name": "rowcall",
                "system_database_url": _system_database_url(database),
                # The default is a hash of the source, which would strand jobs on an upgrade.
                "application_version": "1",
                "executor_id": worker_id,
                "serializer": DBOSPortableJSONSerializer(),
                "log_level": "WARNING",
            }
        )

        # A job is safe to repeat and keeps its progress in our own tables, so it needs no steps.
        @DBOS.workflow(name="job", max_recovery_attempts=MAX_FAILURES)
        def job(lane: str, project_id: int) -> None:
            try:
                jobs.run_job(database, lane, project_id)
            finally:
                self._sent.pop((lane, project_id), None)

        self._job = job
        DBOS.launch()
        self._queues = {
            name: DBOS.register_queue(
                name, worker_concurrency=lane.at_once, polling_interval_sec=0.5
            )
            for name, lane in jobs.LANES.items()
        }

    def enqueue_due(self) -> None:
        for lane, project_id in jobs.due_jobs(self._database):
            if time.monotonic() < self._sent.get((lane, project_id), 0) + _RECHECK_SECONDS:
                continue
            self._sent[lane, project_id] = time.monotonic()
            try:
                with SetEnqueueOptions(deduplication_id=str(project_id)):
                    self._queues[lane].enqueue(self._job, lane, project_id)
            except dbos_errors.DBOSQueueDeduplicatedError:
                self._sent.pop((lane, project_id), None)
            else:
                DBOS.wake_queue(lane)

    def take_over(self, dead_worker: str) -> None:
        for job in DBOS.list_workflows(executor_id=dead_worker, status="PENDING"):
            if job.input is not None:
                lane, project_id = job.input["args"]
                cause = "Its process ended; it may have run out of memory."
                jobs.record_failure(self._database, lane, project_id, cause)
        DBOS.recover_workflows([dead_worker])

    def prune_history(self) -> None:
        ended = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        old = DBOS.list_workflows(status=ended, limit=500, load_input=False, load_output=False)
        if old:
            DBOS.delete_workflows([job.workflow_id for job in old])


def _system_database_url(database: Database) -> str:
    if database.file is None:
        return database.url.render_as_string(hide_password=False)
    # A file of its own, so that job traffic never holds the lock that answers need.
    path = database.file.with_name(JOBS_FILE)
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    DBOS.migrate(f"sqlite:///{path}")
    return f"sqlite:///{path}"
