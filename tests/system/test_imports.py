"""Imports that break off. The test is the worker here."""

from itertools import count

import pytest
from sqlalchemy import func, select

from rowcall.db.models import Answer, RowChunk
from rowcall.domain.nouns import Lane
from rowcall.services.intake import uploads
from rowcall.worker import importing, running
from tests.support.project import Project, ok, upload
from tests.support.server import Server
from tests.support.tables import CLASSES, animals, to_csv

CONTENT, TRUTH = animals(600, labeled=60, spread=0.4)
WRONG = [CLASSES[CLASSES.index(label) - 1] for label in TRUTH]
FILES = {
    "/labels": to_csv(["tag", "label"], [[f"A-{at:05}", each] for at, each in enumerate(WRONG)]),
    "/rows": animals(900, labeled=900, spread=0.4, first_id=600)[0],
}


@pytest.fixture(scope="module", params=["sqlite", "postgres"])
def server(request, tmp_path_factory):
    url = request.getfixturevalue("new_postgres")() if request.param == "postgres" else None
    with Server(tmp_path_factory.mktemp("imports"), "--no-worker", database_url=url) as started:
        yield started


@pytest.fixture
def project(owner, work, monkeypatch):
    monkeypatch.setattr(importing, "_LABELS_A_WRITE", 250)
    reply = upload(owner, CONTENT, label_column="label", id_column="tag", target_accuracy=0.8)
    made = Project(owner, ok(reply).json()["id"])
    work()
    return made


def send(project, path):
    ok(project.request("POST", path, files={"file": ("more.csv", FILES[path])}))


def visible(project):
    status, pulled = project.get(), ok(project.request("GET", "/labels"))
    log = ok(project.request("GET", "/answers")).text
    return status["rows"], status["certificate"], pulled.json(), pulled.headers["ETag"], log


def stored(server, project):
    with server.database.read() as session:
        return [
            session.scalar(select(func.count()).where(model.project_id == project.id))
            for model in (Answer, RowChunk)
        ]


@pytest.mark.parametrize("path", FILES)
def test_an_import_that_is_cut_off_at_any_write_changes_nothing_and_retry_finishes_it(
    server, project, work, monkeypatch, path
):
    def write(importer):
        if next(writes) == last_write:
            raise SystemExit  # Like a kill, it passes every handler.
        return real_write(importer)

    ok(project.post("/audit"))
    work()
    while project.get()["state"] != "certified":
        project.answer({row: TRUTH[row - 1] for row in project.lease(20)})
        work()
    before, records, real_write = (
        visible(project),
        stored(server, project),
        importing._Importer._write,
    )
    monkeypatch.setattr(importing._Importer, "_write", write)
    send(project, path)

    for last_write in (0, 1, 2, 3, 3, 2, 1, 3):  # noqa: B007
        writes = count()
        with pytest.raises(SystemExit):
            work()
        assert visible(project) == before
        running.record_crash(server.database, Lane.IMPORT, project.id)
    assert stored(server, project) != records
    work()

    failed = project.get()["last_import"]
    assert (failed["state"], failed["counts"]["labels"]) == ("failed", 0)
    assert "crashed" in failed["detail"]
    assert (visible(project), stored(server, project)) == (before, records)

    monkeypatch.setattr(importing._Importer, "_write", real_write)
    uploads.discard_unneeded(server.database)
    ok(project.post("/retry"))
    work()
    status = project.get()
    assert status["last_import"]["counts"]["labels"] == {"/labels": 600, "/rows": 900}[path]
    assert status["last_import"]["state"] == "done"
    assert visible(project)[1:4] != before[1:4]


def test_retry_starts_a_first_import_again_and_a_refused_file_fails_again(owner, work, monkeypatch):
    def run_out_of_memory(*_):
        raise MemoryError

    def start(content):
        return Project(
            owner, ok(upload(owner, content, classes=CLASSES, id_column="tag")).json()["id"]
        )

    refused = start(animals(3000)[0] + b"A-00001,1,1,grey\r\n")
    work()
    with monkeypatch.context() as broken:
        broken.setattr(importing, "plan_import", run_out_of_memory)
        unlucky = start(animals()[0])
        work()
    assert [each.get()["state"] for each in (refused, unlucky)] == ["failed", "failed"]

    states = [ok(each.post("/retry")).json()["state"] for each in (refused, unlucky)]
    work()

    assert states == ["importing", "importing"]
    assert "have the same id" in refused.get()["detail"]
    assert (unlucky.get()["state"], unlucky.get()["rows"]) == ("labeling", 300)


def test_answers_and_a_merge_during_an_import_hold(server, project, work, monkeypatch):
    def commit(*arguments):
        project.answer({100: "fox", 101: "fox"})
        ok(project.request("DELETE", "/answers/100"))
        undone.append(project.label_of(100)[1])
        cat, dog, _ = (each["id"] for each in project.get("/classes"))
        ok(project.post(f"/classes/{cat}/merge", into=dog))
        running.run_due(server.database, Lane.RECOUNT, project.id)
        real_commit(*arguments)

    undone, real_commit = [], importing._Importer._commit
    monkeypatch.setattr(importing._Importer, "_commit", commit)
    send(project, "/labels")
    work()

    expected = [(label.replace("cat", "dog"), "imported") for label in WRONG]
    expected[100] = ("fox", "human")
    assert [(item["label"], item["source"]) for item in project.labels()] == expected
    assert undone == ["predicted"]
    assert project.get("/rows", label="dog")["total"] == sum(
        label == "dog" for label, _ in expected
    )
