"""The test is the worker here, with a real DBOS."""

import sqlite3
import threading
from contextlib import closing

import pytest
from dbos import DBOS

from rowcall.config import Config
from rowcall.db.migrate import open_database
from rowcall.db.sqlite_files import JOBS_FILE
from rowcall.worker import jobs
from rowcall.worker.dispatch import Dispatcher
from tests.support.server import wait_for


@pytest.fixture
def dispatcher(tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "due_jobs", lambda _: [("learn", 1)])
    yield Dispatcher(open_database(Config(data_dir=tmp_path)), "this worker")
    DBOS.destroy(destroy_registry=True)


def test_a_job_whose_end_was_not_recorded_is_dropped_and_a_running_one_is_not(
    dispatcher, tmp_path, monkeypatch
):
    def run_job(*job):
        begun.append(job)
        may_end.wait()

    def statuses():
        return [each.status for each in DBOS.list_workflows()]

    begun, may_end = [], threading.Event()
    monkeypatch.setattr(jobs, "run_job", run_job)
    dispatcher.enqueue_due()
    wait_for(lambda: begun, "the job")
    for _ in range(3):
        dispatcher.drop_stuck()
    while_running = statuses()
    may_end.set()
    assert while_running == ["PENDING"]
    wait_for(lambda: statuses() == ["SUCCESS"], "its end")
    with closing(sqlite3.connect(tmp_path / JOBS_FILE)) as connection, connection:
        connection.execute("UPDATE workflow_status SET status = 'PENDING', deduplication_id = '1'")
    dispatcher.enqueue_due()
    assert statuses() == ["PENDING"], "it blocks its lane"

    dispatcher.drop_stuck()
    dispatcher.drop_stuck()

    wait_for(lambda: dispatcher.enqueue_due() or len(begun) > 1, "the next job", 20)


@pytest.mark.parametrize("name", ["what?", "my%20data"])
def test_jobs_are_kept_in_the_data_folder_whatever_its_name(tmp_path, name):
    try:
        Dispatcher(open_database(Config(data_dir=tmp_path / name)), "this worker")
    finally:
        DBOS.destroy(destroy_registry=True)
    assert list(tmp_path.iterdir()) == [tmp_path / name]
    with closing(sqlite3.connect(tmp_path / name / JOBS_FILE)) as connection:
        assert connection.execute("SELECT count(*) FROM workflow_status").fetchone() == (0,)
