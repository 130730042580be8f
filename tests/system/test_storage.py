import threading

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import event, select

from rowcall.db.migrate import open_database
from rowcall.db.models import Base
from rowcall.web.application import create_app
from tests.support.project import Project, ok
from tests.support.server import Server
from tests.support.tables import CLASSES, animals

CONTENT, TRUTH = animals(2000)


def test_a_backup_taken_during_labeling_restores_to_a_working_copy(tmp_path):
    backup, acknowledged, stop = tmp_path / "copy.db", [], threading.Event()
    (tmp_path / "new").mkdir()

    def label():
        while not stop.wait(0.01):
            row = len(acknowledged) + 1
            project.answer({row: TRUTH[row - 1]})
            acknowledged.append(row)

    with Server(tmp_path) as old:
        project = Project.create(
            old.client("owner", admin=True), CONTENT, classes=CLASSES, audit=False
        )
        project.answer({row: TRUTH[row - 1] for row in range(1901, 1961)})
        labeling = threading.Thread(target=label)
        labeling.start()
        assert old.run("backup", str(backup)).returncode == 0
        stop.set()
        labeling.join()
        assert "Stop it" in old.run("restore", str(backup)).stderr
    new = Server(tmp_path / "new")
    assert "no Rowcall database" in new.run("backup", str(backup)).stderr
    assert "not a whole Rowcall backup" in new.run("restore", str(old.log)).stderr
    assert new.run("restore", str(backup)).stdout == "Restored.\n"
    assert "old database is kept" in new.run("restore", str(backup)).stdout

    with new:
        copy = Project(new.client("owner"), project.id)

        kept = [item["row"] for item in copy.labels(source="human")][:-60]
        assert kept == acknowledged[: len(kept)] != []
        assert len(copy.work(10, TRUTH)) == 10
        assert copy.accuracy(TRUTH) > 0.9
    assert backup.stat().st_mode & 0o077 == 0


def contents(server):
    with server.database.read() as session:
        return {
            name: sorted(map(repr, session.execute(select(table))))
            for name, table in Base.metadata.tables.items()
            if name != "workers"
        }


def test_an_installation_moves_to_postgres_whole(tmp_path, new_postgres):
    url = new_postgres()
    with Server(tmp_path) as old:
        api = old.client("owner", admin=True)
        project = Project.create(api, CONTENT, classes=CLASSES, method="autoasl", audit=False)
        for _ in range(3):
            project.work(20, TRUTH)
        project.settle()
        ok(project.post("/skips", row=project.lease(2)[0], note="Unclear", flag=True))
        project.settle()
        exported = project.export(probabilities=True)
        assert "Stop it" in old.run("move-to-postgres", url).stderr

    assert "Projects: 1. Users: 1. Log entries: 60." in old.run("move-to-postgres", url).stdout

    assert "already" in old.run("move-to-postgres", url).stderr
    new = Server(tmp_path, database_url=url)
    assert contents(new) == contents(old)
    with new:
        moved = Project(new.client_with(api.headers["Authorization"].split()[1]), project.id)
        assert moved.export(probabilities=True) == exported
        assert len(moved.work(10, TRUTH)) == 10
        assert moved.accuracy(TRUTH) > 0.9
        assert Project.create(moved.api, CONTENT, classes=CLASSES).id == project.id + 1


@pytest.mark.parametrize(
    ("fixture", "question", "hasty", "durable"),
    [
        ("on_sqlite", "PRAGMA synchronous", 1, 2),
        ("on_postgres", "SHOW synchronous_commit", "off", "on"),
    ],
)
def test_an_answer_waits_for_the_disk_though_the_lease_before_it_did_not(
    request, fixture, question, hasty, durable
):
    server, settings = request.getfixturevalue(fixture), []
    with server.client("owner", admin=True) as api:
        project = Project.create(api, CONTENT, classes=CLASSES)
    database = open_database(server.config)

    @event.listens_for(database.engine, "commit")
    def note_setting(connection):
        settings.append(connection.connection.execute(question).fetchone()[0])

    app = create_app(server.config, database)
    project.api = TestClient(app, base_url=str(api.base_url), headers=api.headers)
    for _ in range(2):
        project.answer({project.lease(1)[0]: "cat"})
    database.engine.dispose()

    assert settings == [hasty, durable] * 2
