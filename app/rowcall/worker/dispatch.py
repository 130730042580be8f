"""Runs jobs on DBOS: one at a time for each project and lane, on whichever worker is free."""

import logging
import sqlite3
import time
from contextlib import closing

from dbos import DBOS, DBOSPortableJSONSerializer, SetEnqueueOptions, WorkflowStatus
from dbos import error as dbos_errors

from rowcall.db.database import Database
from rowcall.db.sqlite_files import JOBS_FILE
from rowcall.domain.nouns import Lane
from rowcall.services import workers
from rowcall.worker import running
from rowcall.worker.lanes import LANES

log = logging.getLogger(__name__)

_RECHECK_SECONDS, _RETRY_SECONDS = 1.0, 0.1

_Key = tuple[Lane, int]


class Dispatcher:
    def __init__(self, database: Database, worker_id: str) -> None:
        self._database = database
        self._worker_id = worker_id
        self._running: set[_Key] = set()
        self._idle_but_pending: set[str] = set()
        self._held_until: dict[_Key, float] = {}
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
        @DBOS.workflow(name="job")
        def job(lane: str, project_id: int) -> None:
            key = (Lane(lane), project_id)
            if key in self._running:  # This worker was taken for dead, and has got its job again.
                return
            self._running.add(key)
            try:
                running.run_due(database, *key)
            finally:
                self._running.discard(key)
                self._held_until.pop(key, None)

        self._job = job
        DBOS.launch()
        self._queues = {
            lane: DBOS.register_queue(
                lane.value, worker_concurrency=spec.at_once, polling_interval_sec=0.5
            )
            for lane, spec in LANES.items()
        }

    def enqueue_due(self) -> None:
        for job, queue in running.due_jobs(self._database):
            key, now = (queue, job.project_id), time.monotonic()
            if key in self._running or now < self._held_until.get(key, 0):
                continue
            self._held_until[key] = now + _RECHECK_SECONDS
            try:
                with SetEnqueueOptions(deduplication_id=str(job.project_id)):
                    self._queues[queue].enqueue(self._job, queue.value, job.project_id)
            except dbos_errors.DBOSQueueDeduplicatedError:
                self._held_until[key] = now + _RETRY_SECONDS
            else:
                DBOS.wake_queue(queue.value)

    def drop_orphans(self) -> None:
        """A pending job that nobody runs would block its lane. If it is due, it is enqueued anew.

        Its worker may be dead or unknown, or DBOS could not record its end, as on a full disk.
        """
        pending = DBOS.list_workflows(status="PENDING", load_output=False)
        # The workers are read second, since each beats before it takes a job.
        with self._database.read() as session:
            alive = {*workers.alive(session), self._worker_id}
        cut_off = [job for job in pending if job.executor_id not in alive]
        for key in filter(None, map(_key, cut_off)):
            log.warning("Project %d: the worker for %s is gone", key[1], key[0])
            running.record_crash(self._database, *key)
        own = (job for job in pending if job.executor_id == self._worker_id)
        idle = {job.workflow_id for job in own if _key(job) not in self._running}
        orphans = [*(job.workflow_id for job in cut_off), *(idle & self._idle_but_pending)]
        self._idle_but_pending = idle
        if orphans:
            DBOS.delete_workflows(orphans)

    def prune_history(self) -> None:
        ended = ["SUCCESS", "ERROR", "CANCELLED", "MAX_RECOVERY_ATTEMPTS_EXCEEDED"]
        old = DBOS.list_workflows(status=ended, limit=500, load_input=False, load_output=False)
        if old:
            DBOS.delete_workflows([job.workflow_id for job in old])


def _key(job: WorkflowStatus) -> _Key | None:
    return None if job.input is None else (Lane(job.input["args"][0]), job.input["args"][1])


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
