"""Each VERSION*.db.gz is a backup made by that release. Never regenerate one.

The .json.gz beside it holds what that release replied to some requests, and the true labels.
The tables are generated, and a script gave the answers.
"""

import gzip
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config as AlembicConfig
from sqlalchemy import JSON, MetaData, create_engine

from rowcall.config import Config
from rowcall.db.database import Database
from rowcall.db.migrate import stored_version
from rowcall.db.moving import copy_table
from rowcall.paths import MIGRATIONS
from rowcall.services.people import accounts
from tests.support.project import Project, ok
from tests.support.server import Server

RELEASES = sorted(Path(__file__).parent.glob("*.db.gz"))
HOLLOW = "It took the labels from a file as right, though no person had checked them."


def holds(now, then):
    """Later releases may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then, strict=False))
    return now == then


def audits_of_file_labels(file):
    """The paths of the projects in which 0.1.0 took a file's labels as right."""
    with closing(sqlite3.connect(file)) as old:
        found = old.execute("""
            SELECT DISTINCT project_id FROM row_labels JOIN projects ON projects.id = project_id
            WHERE source = 'imported' AND state IN ('auditing', 'certified')
        """)
        return {f"/projects/{project_id}" for (project_id,) in found}


def test_there_is_a_release_to_open():
    assert RELEASES


def load_into_postgres(file, url):
    """The same records in the same format, as that release keeps them on PostgreSQL."""
    source, target = create_engine(f"sqlite:///{file}"), Database(Config(database_url=url)).engine
    with source.connect() as reading, target.begin() as writing:
        settings = AlembicConfig(attributes={"connection": writing})
        settings.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(settings, stored_version(reading))
        schema = MetaData()
        schema.reflect(writing)
        for table in schema.sorted_tables:
            if table.name not in ("alembic_version", "workers"):
                for column in table.columns:
                    if isinstance(column.type, JSON):
                        column.type = JSON(none_as_null=True)
                copy_table(reading, writing, table)
    target.dispose()


def restored(tmp_path, request, database):
    """A server without a worker, on the records of old.db."""
    url = request.getfixturevalue("new_postgres")() if database == "postgres" else None
    server = Server(tmp_path, "--no-worker", database_url=url)
    if url:
        load_into_postgres(tmp_path / "old.db", url)
    else:
        assert server.run("restore", "old.db").returncode == 0
    return server


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
@pytest.mark.parametrize("backup", RELEASES, ids=lambda path: path.name)
def test_a_released_database_opens_whole_and_goes_on(tmp_path, request, backup, database):
    record = backup.with_name(backup.name.replace(".db.", ".json."))
    then = json.loads(gzip.decompress(record.read_bytes()))
    (tmp_path / "old.db").write_bytes(gzip.decompress(backup.read_bytes()))
    for path in audits_of_file_labels(tmp_path / "old.db"):
        old = then["replies"][path]
        old |= {
            "state": "auditing",
            "up_to_date": False,
            "withdrawn": old["certificate"] and HOLLOW,
        }
        old["certificate"] = None
        del old["detail"]
    server = restored(tmp_path, request, database)

    with server:
        api = server.client("owner")
        for path, old in then["replies"].items():
            reply = ok(api.get(path))
            assert holds(reply.text if isinstance(old, str) else reply.json(), old), path
        assert accounts.sign_in(server.database, "owner", then["password"], "here")
        server.kill()
        server.options = ()
        server.start()
        for project_id, truth in then["truth"].items():
            project, old = Project(api, project_id), then["replies"][f"/projects/{project_id}"]
            # Any change brings a round.
            ok(project.request("PATCH", json={"audit": True, "reask": not old["reask"]}))
            ok(project.request("PATCH", json={"reask": old["reask"]}))
            now = project.settle()
            if old["up_to_date"] and old["state"] in ("auditing", "certified"):
                assert holds(
                    now, {name: old[name] for name in ("state", "certificate", "withdrawn")}
                )
                assert now["outlook"]["audited_rows"] == old["outlook"]["audited_rows"]
            elif old["withdrawn"] and not old["audit"]:
                assert (now["certificate"], now["withdrawn"]) == (None, old["withdrawn"])
            while project.settle()["state"] != "certified":
                assert project.work(40, truth)
            assert project.accuracy(truth) >= project.get("/certificate")["accuracy_at_least"]


def test_a_certificate_that_outlived_a_failed_import_of_labels_is_withdrawn(tmp_path):
    backup = Path(__file__).with_name("0.1.0-every-state.db.gz")
    (tmp_path / "old.db").write_bytes(gzip.decompress(backup.read_bytes()))
    with closing(sqlite3.connect(tmp_path / "old.db")) as old, old:
        old.executescript("""
            UPDATE imports SET state = 'failed', attempt = 8 WHERE project_id IN (3, 6);
            INSERT INTO answers (project_id, "row", kind, class_id, reason, round, created_at)
            SELECT 3, 1, 'imported', min(id), 'unasked', 0, 9e9 FROM classes WHERE project_id = 3;
        """)
    server = Server(tmp_path)
    assert server.run("restore", "old.db").returncode == 0

    with server:
        damaged, whole = (Project(server.client("owner"), each).settle() for each in (3, 6))

    assert (damaged["state"], damaged["certificate"]) == ("labeling", None)
    assert "broke off" in damaged["withdrawn"]
    assert whole["certificate"]
