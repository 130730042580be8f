import io
import resource
import shutil
import sqlite3
from contextlib import closing

import psutil
import pytest
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from rowcall.config import Config
from rowcall.db.faults import describe_fault
from rowcall.db.migrate import open_database
from rowcall.domain.errors import Unavailable
from rowcall.services.intake import uploads
from tests.support.kills import survive
from tests.support.project import Project, refusal, upload
from tests.support.server import Server
from tests.support.tables import CLASSES, animals


def test_kills_at_random_moments_change_nothing(tmp_path):
    with Server(tmp_path) as server:
        done = survive(server, 3, ["sls2"])

    assert (done["worker"], done["web"], done["both"]) == (1, 1, 1)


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


def test_a_file_that_would_fill_the_disk_is_refused_before_any_of_it_is_stored(tmp_path):
    database = open_database(Config(data_dir=tmp_path))

    class Large(io.BytesIO):
        def seek(self, *_):
            return shutil.disk_usage(tmp_path).free // 2

    with pytest.raises(Unavailable, match="disk is too full for this file"):
        uploads.stage(database, None, "big.csv", Large(b"a,b"))

    with database.read() as session:
        assert session.scalar(text("SELECT count(*) FROM uploads")) == 0


def test_a_full_disk_is_named(tmp_path):
    database = open_database(Config(data_dir=tmp_path))
    with database.write() as session:
        session.execute(text("PRAGMA max_page_count = 200"))

    with pytest.raises(OperationalError) as raised:
        uploads.stage(database, None, "big.csv", io.BytesIO(bytes(2**21)))

    assert "disk is full" in describe_fault(raised.value)
