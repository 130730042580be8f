"""The test is the worker here, with a real DBOS."""

import sqlite3
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from dbos import DBOS
from sqlalchemy import update

from rowcall.config import Config
from rowcall.db.migrate import open_database
from rowcall.db.models import Job
from rowcall.db.sqlite_files import JOBS_FILE
from rowcall.domain.nouns import Lane
from rowcall.services.intake.demo import add_demo
from rowcall.services.stores import jobs
from rowcall.worker import running
from rowcall.worker.dispatch import Dispatcher
from tests.support.server import wait_for


@pytest.fixture
def database(tmp_path):
    return open_database(Config(data_dir=tmp_path))


@pytest.fixture
def dispatcher(database):
    add_demo(database)
    yield Dispatcher(database, "this worker")
    DBOS.destroy(destroy_registry=True)


@pytest.fixture
def held(monkeypatch):
    """Jobs note their start in `begun`, and do nothing but wait for `may_end`."""

    def run(_, job):
        held.begun.append(job)
        held.may_end.wait(120)

    held = SimpleNamespace(begun=[], may_end=threading.Event())
    monkeypatch.setattr(running, "_run", run)
    yield held
    held.may_end.set()


def statuses():
    return [each.status for each in DBOS.list_workflows()]


@pytest.mark.parametrize(("executor", "failures"), [("this worker", 0), ("a forgotten one", 1)])
def test_a_pending_job_that_nobody_runs_is_dropped_and_a_running_one_is_not(
    dispatcher, database, held, tmp_path, executor, failures
):
    dispatcher.enqueue_due()
    wait_for(lambda: held.begun, "the job")
    for _ in range(3):
        dispatcher.drop_orphans()
    assert statuses() == ["PENDING"]
    key = DBOS.list_workflows()[0].deduplication_id
    held.may_end.set()
    wait_for(lambda: statuses() == ["SUCCESS"], "its end")
    with closing(sqlite3.connect(tmp_path / JOBS_FILE)) as connection, connection:
        change = "SET status = 'PENDING', deduplication_id = ?, executor_id = ?"
        connection.execute(f"UPDATE workflow_status {change}", [key, executor])
    dispatcher.enqueue_due()
    assert statuses() == ["PENDING"], "it blocks its lane"

    dispatcher.drop_orphans()
    dispatcher.drop_orphans()

    wait_for(lambda: dispatcher.enqueue_due() or len(held.begun) > 1, "the next job", 20)
    with database.read() as session:
        assert jobs.of(session, 1)[Lane.IMPORT].failure_count == failures


@pytest.mark.parametrize(("failures", "at_once"), [(1, 3), (2, 1)])
def test_jobs_that_keep_failing_run_one_at_a_time(dispatcher, database, held, failures, at_once):
    with database.write() as session:
        for lane in (Lane.EMBED, Lane.LEARN):
            jobs.request(session, 1, lane)
        session.execute(update(Job).values(failure_count=failures, retry_at=time.time()))

    dispatcher.enqueue_due()

    wait_for(lambda: len(held.begun) >= at_once, "the jobs")
    time.sleep(1.5)  # Three of the queues' polls.
    assert len(held.begun) == at_once
    held.may_end.set()
    wait_for(lambda: dispatcher.enqueue_due() or len(set(held.begun)) == 3, "the others")


@pytest.mark.parametrize("name", ["what?", "my%20data"])
def test_jobs_are_kept_in_the_data_folder_whatever_its_name(tmp_path, name):
    try:
        Dispatcher(open_database(Config(data_dir=tmp_path / name)), "this worker")
    finally:
        DBOS.destroy(destroy_registry=True)
    assert list(tmp_path.iterdir()) == [tmp_path / name]
    with closing(sqlite3.connect(tmp_path / name / JOBS_FILE)) as connection:
        assert connection.execute("SELECT count(*) FROM workflow_status").fetchone() == (0,)
