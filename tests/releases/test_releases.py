"""Each VERSION.db.gz is a backup made by that release. Never regenerate one.

Beside it, VERSION.json.gz holds what that release replied to some requests, and the true labels.
The tables are generated, and a script gave the answers.
"""

import gzip
import json
from pathlib import Path

import pytest

from rowcall.services.people import accounts
from tests.support.project import Project, ok
from tests.support.server import Server

RELEASES = sorted(Path(__file__).parent.glob("*.db.gz"))


def holds(now, then):
    """Later releases may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_there_is_a_release_to_open():
    assert RELEASES


@pytest.mark.parametrize("backup", RELEASES, ids=lambda path: path.name)
def test_a_released_database_opens_whole_and_goes_on(tmp_path, backup):
    record = backup.with_name(backup.name.replace(".db.", ".json."))
    then = json.loads(gzip.decompress(record.read_bytes()))
    (tmp_path / "old.db").write_bytes(gzip.decompress(backup.read_bytes()))
    server = Server(tmp_path)
    assert server.run("restore", "old.db").returncode == 0

    with server:
        api = server.client("owner")
        for path, old in then["replies"].items():
            reply = ok(api.get(path))
            assert holds(reply.text if isinstance(old, str) else reply.json(), old), path
        assert accounts.sign_in(server.database, "owner", then["password"], "here")
        for project_id, truth in then["truth"].items():
            project = Project(api, project_id)
            ok(project.request("PATCH", json={"audit": True}))
            while project.settle()["state"] != "certified":
                assert project.work(40, truth)
            assert project.accuracy(truth) >= project.get("/certificate")["accuracy_at_least"]
