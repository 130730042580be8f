"""An import is undone while a job or an export has its rows. The test is the worker here."""

import pytest

from rowcall.db.models import Project as Record
from rowcall.domain.errors import Conflict
from rowcall.domain.nouns import Lane
from rowcall.services.stores import cells
from rowcall.worker import mapping, running, scoring
from tests.support.importing import change, send, undo
from tests.support.project import Project, ok, refusal, upload
from tests.support.server import Server
from tests.support.tables import animals

MORE = animals(200, spread=0.4, seed=1)[0]
OTHER, TRUTH = animals(200, spread=0.4, seed=2)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("undoing"), "--no-worker") as started:
        yield started


@pytest.fixture
def project(owner, work):
    content = animals(labeled=60, spread=0.4)[0]
    made = Project(
        owner, ok(upload(owner, content, label_column="label", audit=False)).json()["id"]
    )
    work()
    return made


def run(server, project, lane):
    running.run_due(server.database, lane, project.id)


def swap_rows(server, project):
    ok(undo(project))
    ok(send(project, "/rows", OTHER))
    run(server, project, Lane.IMPORT)


def after_first(monkeypatch, module, name, then):
    def once(*arguments, **options):
        monkeypatch.setattr(module, name, real)
        result = real(*arguments, **options)
        then()
        return result

    real = getattr(module, name)
    monkeypatch.setattr(module, name, once)


def test_the_old_rows_labels_are_never_shown_for_the_new(server, project, work):
    ok(send(project, "/rows", MORE))
    work()
    swap_rows(server, project)
    assert {each["label"] for each in project.labels()[300:]} == {None}
    assert all(each["rowcall_p_cat"] for each in project.export(probabilities=True)[:300])

    work()

    new = project.labels()[300:]
    assert sum(each["label"] == label for each, label in zip(new, TRUTH, strict=True)) > 190


def test_labels_that_were_being_scored_are_dropped(server, project, work, monkeypatch):
    ok(send(project, "/rows", MORE))
    run(server, project, Lane.IMPORT)
    after_first(monkeypatch, scoring, "_write_set", lambda: swap_rows(server, project))

    run(server, project, Lane.LEARN)

    assert {each["label"] for each in project.labels()[300:]} == {None}
    work()
    assert all(each["label"] for each in project.labels())


def test_a_map_that_was_being_drawn_is_drawn_again(server, project, work, monkeypatch):
    ok(send(project, "/rows", MORE))
    work()
    ok(project.post("/map"))
    after_first(monkeypatch, mapping, "lay_out", lambda: ok(undo(project)))
    work()
    assert max(each["row"] for each in project.get("/map")["points"]) == 300


def test_jobs_that_wait_when_the_last_rows_go_end_quietly(project, work):
    ok(project.post("/map"))
    ok(project.post("/review"))
    ok(undo(project))
    work()
    status = project.get()
    assert (status["up_to_date"], status["failure"]) == (True, None)
    assert project.get("/map")["failure"] is None


def test_a_long_read_does_not_run_on_into_other_rows(server, project, work, monkeypatch):
    ok(send(project, "/rows", MORE))
    work()
    monkeypatch.setattr(cells, "BLOCK_CELLS", 1)
    with server.database.read() as session:
        before = session.get(Record, project.id)
    blocks = cells.scan(server.database, before, 1, 500)
    next(blocks)

    swap_rows(server, project)

    with pytest.raises(Conflict, match="undone"):
        list(blocks)


def test_nothing_changes_under_a_file_that_is_being_read(project, work):
    first = project.get()["last_import"]["id"]
    ok(send(project, "/rows", MORE))
    assert "being read" in refusal(undo(project, first), 409)
    assert "once it is done" in refusal(change(project, id_column="tag"), 409)
    work()
