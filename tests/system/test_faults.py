import io
import resource
import sqlite3
from contextlib import closing

import psutil
import pytest
from sqlalchemy import text, update
from sqlalchemy.exc import OperationalError

from app.config import Config
from app.db.faults import describe_fault
from app.db.migrate import open_database
from app.db.models import Project as ProjectRecord
from app.learning.loop import Loop
from app.services import uploads
from app.services.progress import MAX_FAILURES
from app.worker import jobs
from tests.support.kills import survive
from tests.support.project import Project, ok, refusal, upload
from tests.support.server import Server
from tests.support.tables import CLASSES, animals


def test_kills_at_random_moments_change_nothing(tmp_path):
    with Server(tmp_path) as server:
        done = survive(server, 3, ["sls2"])

    assert (done["worker"], done["web"], done["both"]) == (1, 1, 1)


def test_a_failing_round_is_shown_retried_within_a_limit_and_blocks_nothing(tmp_path, monkeypatch):
    def work():
        """This test is the worker, so it can break one project's rounds and skip the pauses."""
        while due := jobs.due_jobs(server.database):
            jobs.run_job(server.database, *due[0])
            with server.database.write() as session:
                session.execute(
                    update(ProjectRecord).where(ProjectRecord.retry_at > 0).values(retry_at=0)
                )

    def advance(loop, *arguments):
        if len(loop.task.pool) == 300:
            tries.append(loop)
            raise MemoryError
        return real_advance(loop, *arguments)

    tries, real_advance = [], Loop.advance
    with Server(tmp_path, "--no-worker") as server:
        api = server.client("owner", admin=True)
        replies = [upload(api, animals(n, labeled=40)[0], label_column="label") for n in (300, 200)]
        broken, other = (Project(api, ok(reply).json()["id"]) for reply in replies)
        work()
        before = broken.labels()
        monkeypatch.setattr(Loop, "advance", advance)
        for project in (broken, other):
            project.answer({100: "cat"})

        work()

        assert len(tries) == MAX_FAILURES
        assert broken.get()["state"] == "failed"
        assert "ran out of memory" in broken.get()["detail"]
        assert broken.labels()[100:] == before[100:]
        assert broken.lease(1)
        assert other.get()["up_to_date"]
        monkeypatch.undo()
        ok(broken.post("/retry"))
        work()
        assert (broken.get()["up_to_date"], broken.get()["failure"]) == (True, None)


def test_when_writes_fail_nothing_is_acknowledged_or_damaged(tmp_path):
    with Server(tmp_path) as server:
        api = server.client("owner", admin=True)
        project = Project.create(api, animals()[0], classes=CLASSES, audit=False)
        project.answer({1: "cat"})
        web = psutil.Process(server.process.pid)
        usual = web.rlimit(resource.RLIMIT_FSIZE)

        web.rlimit(resource.RLIMIT_FSIZE, (0, usual[1]))

        assert "disk" in refusal(
            project.post("/answers", answers=[{"row": 2, "label": "dog"}]), 503
        )
        assert "disk" in refusal(upload(api, animals(60_000)[0], classes=CLASSES), 503)
        assert project.get()["human_labels"] == 1
        web.rlimit(resource.RLIMIT_FSIZE, usual)
        assert project.answer({2: "dog"}) == 1
        assert project.settle()["human_labels"] == 2
    with closing(sqlite3.connect(server.database.file)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_full_disk_is_named(tmp_path):
    database = open_database(Config(data_dir=tmp_path))
    with database.write() as session:
        session.execute(text("PRAGMA max_page_count = 200"))

    with pytest.raises(OperationalError) as raised:
        uploads.stage(database, None, "big.csv", io.BytesIO(bytes(2**21)))

    assert "disk is full" in describe_fault(raised.value)
