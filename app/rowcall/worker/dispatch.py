"""Runs jobs on DBOS: one at a time for each project and lane, on whichever worker is free."""

import sqlite3
import time
from contextlib import closing

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, WorkflowStatus
from dbos import error as dbos_errors

from rowcall.db.database import Database
from rowcall.db.sqlite_files import JOBS_FILE
from rowcall.services.progress import MAX_FAILURES
from rowcall.worker import jobs
from rowcall.worker.lanes import LANES

_RECHECK_SECONDS, _RETRY_SECONDS = 1.0, 0.1


class Dispatcher:
    def __init__(self, database: Database, worker_id: str) -> None:
        self._database = database
        self._worker_id = worker_id
        self._running: set[tuple[str, int]] = set()
        self._idle_but_pending: set[str] = set()
        self._held_until: dict[tuple[str, int], float] = {}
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
            self._running.add((lane, project_id))
            try:
                jobs.run_job(database, lane, project_id)
            finally:
                self._running.discard((lane, project_id))
                self._held_until.pop((lane, project_id), None)

        self._job = job
        DBOS.launch()
        self._queues = {
            name: DBOS.register_queue(
                name, worker_concurrency=lane.at_once, polling_interval_sec=0.5
            )
            for name, lane in LANES.items()
        }

    def enqueue_due(self) -> None:
        for lane, project_id in jobs.due_jobs(self._database):
            key, now = (lane, project_id), time.monotonic()
            if key in self._running or now < self._held_until.get(key, 0):
                continue
            self._held_until[key] = now + _RECHECK_SECONDS
            try:
                with SetEnqueueOptions(deduplication_id=str(project_id)):
                    self._queues[lane].enqueue(self._job, lane, project_id)
            except dbos_errors.DBOSQueueDeduplicatedError:
                self._held_until[key] = now + _RETRY_SECONDS
            else:
                DBOS.wake_queue(lane)

    def take_over(self, dead_worker: str) -> None:
        for job in DBOS.list_workflows(executor_id=dead_worker, status="PENDING"):
            if key := _key(job):
                cause = "Its process was stopped, crashed or ran out of memory."
                jobs.record_failure(self._database, *key, cause)
        DBOS.recover_workflows([dead_worker])

    def drop_stuck(self) -> None:
        """If DBOS could not record a job's end, as on a full disk, the job would block its lane."""
        pending = DBOS.list_workflows(executor_id=self._worker_id, status="PENDING")
        idle = {job.workflow_id for job in pending if _key(job) not in self._running}
        if stuck := idle & self._idle_but_pending:
            DBOS.delete_workflows(list(stuck))
        self._idle_but_pending = idle

    def prune_history(self) -> None:
        ended = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        old = DBOS.list_workflows(status=ended, limit=500, load_input=False, load_output=False)
        if old:
            DBOS.delete_workflows([job.workflow_id for job in old])


def _key(job: WorkflowStatus) -> tuple[str, int] | None:
    return None if job.input is None else (job.input["args"][0], job.input["args"][1])


def _system_database_url(database: Database) -> str:
    if database.file is None:
        return database.url.render_as_string(hide_password=False)
    # A file of its own, so that job traffic never holds the lock that answers need.
    path = database.file.with_name(JOBS_FILE)
    with closing(sqlite3.connect(path, timeout=30)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    url = database.url.set(database=str(path)).render_as_string()
    DBOS.migrate(url)
    return url
