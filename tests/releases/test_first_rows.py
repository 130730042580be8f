"""Release 0.1.0 did not store where an import's rows begin."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from tests.releases.test_releases import RELEASES, restored
from tests.support.project import Project

# Each released project has one import, so the first gets the history of one that grew.
GROWTH = [("done", 0), ("failed", None), ("done", 120), ("done", 30)]


def tell_of_growth(file):
    with closing(sqlite3.connect(file)) as old, old:
        old.execute(
            "UPDATE imports SET counts = json_set(counts, '$.added_rows', 250) WHERE id = 1"
        )
        old.executemany(
            """INSERT INTO imports (project_id, filename, read_options, column_kinds,
                excluded_columns, adds_classes, state, attempt, progress, detail, counts)
            VALUES (1, 'more.csv', '{}', '{}', '[]', false, ?, 1, 1, '', ?)""",
            [(state, json.dumps({} if n is None else {"added_rows": n})) for state, n in GROWTH],
        )


def spans(project):
    return [(each["first_row"], each["last_row"]) for each in reversed(project.get("/imports"))]


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
@pytest.mark.parametrize(
    "backup", [each for each in RELEASES if each.name.startswith("0.1.0")], ids=lambda p: p.name
)
def test_old_imports_can_be_filtered_by(tmp_path, request, backup, database):
    (tmp_path / "old.db").write_bytes(gzip.decompress(backup.read_bytes()))
    tell_of_growth(tmp_path / "old.db")
    server = restored(tmp_path, request, database)

    with server:
        api = server.client("owner")
        *others, grown = (Project(api, each["id"]) for each in api.get("/projects").json())

        assert spans(grown) == [(1, 250), (None, None), (None, None), (251, 370), (371, 400)]
        only = {"import": grown.get("/imports")[1]["id"]}
        assert grown.labels(**only) == grown.labels()[250:370]
        for project in others:
            assert spans(project) == [(1, 400) if project.get()["rows"] else (None, None)]
            assert api.get(f"{server.url}{project.path}").status_code == 200
        curve = grown.get("/overview")["curve"]
        assert {(p["estimated_accuracy"] > 0, p["accuracy_low"]) for p in curve} == {(True, None)}
