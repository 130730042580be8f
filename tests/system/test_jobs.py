"""The test is the worker here, so it can break a job, or act in the middle of one."""

import pytest
from sqlalchemy import select, update

from rowcall.db.models import PredictionSet, Round
from rowcall.db.models import Project as ProjectRecord
from rowcall.learning.loop import Loop
from rowcall.services.progress import MAX_FAILURES
from rowcall.worker import importing, jobs, lanes, mapping, rounds
from rowcall.worker.learners import Learners
from tests.support.project import Project, ok, upload
from tests.support.server import Server
from tests.support.tables import CLASSES, animals

CONTENT, TRUTH = animals(600, labeled=60, spread=0.4)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jobs"), "--no-worker") as running:
        yield running


@pytest.fixture
def work(server, monkeypatch):
    """Runs every due job, with no pause after a failure."""
    monkeypatch.setattr(lanes, "_learners", Learners())

    def run():
        while due := jobs.due_jobs(server.database):
            jobs.run_job(server.database, *due[-1])
            with server.database.write() as session:
                paused = update(ProjectRecord).where(ProjectRecord.retry_at > 0)
                session.execute(paused.values(retry_at=0))

    return run


def start(api, content=CONTENT, **settings):
    return Project(api, ok(upload(api, content, label_column="label", **settings)).json()["id"])


def run_out_of_memory(*_, **__):
    raise MemoryError


def test_a_failing_round_is_shown_retried_within_a_limit_and_blocks_nothing(
    owner, work, monkeypatch
):
    def advance(loop, *arguments):
        if len(loop.task.pool) == len(TRUTH):
            tries.append(loop)
            raise MemoryError
        return real_advance(loop, *arguments)

    tries, real_advance = [], Loop.advance
    broken, other = start(owner), start(owner, animals(200, labeled=40)[0])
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
    monkeypatch.setattr(Loop, "advance", real_advance)
    ok(broken.post("/retry"))
    work()
    assert (broken.get()["up_to_date"], broken.get()["failure"]) == (True, None)


def test_a_failing_map_or_append_does_not_fail_the_project(owner, work, monkeypatch):
    project = start(owner, audit=False)
    work()
    monkeypatch.setattr(mapping, "lay_out", run_out_of_memory)
    monkeypatch.setattr(importing, "plan_import", run_out_of_memory)

    ok(project.post("/map"))
    ok(project.post("/rows", rows=[{"tag": "Z", "weight": "1", "height": "1", "coat": ""}]))
    work()

    status = project.get()
    assert (status["state"], status["up_to_date"], status["rows"]) == ("labeling", True, 600)
    assert "ran out of memory" in status["last_import"]["detail"]
    assert "ran out of memory" in project.get("/map")["failure"]


def test_a_change_before_the_import_is_done_is_harmless(owner, work):
    project = start(owner, audit=False)
    ok(project.request("PATCH", json={"target_accuracy": 0.9}))

    work()

    assert (project.get()["state"], project.get()["up_to_date"]) == ("labeling", True)


def test_a_round_run_for_its_models_is_scored_too(owner, work, monkeypatch):
    project = start(owner, audit=False)
    work()
    monkeypatch.setattr(lanes, "_learners", Learners())  # As after a restart.

    ok(project.post("/review"))
    work()

    assert project.get()["round"] == project.get("/labels")["round"] > 1


def test_a_round_under_way_cannot_bring_a_withdrawn_certificate_back(
    server, owner, work, monkeypatch
):
    def advance(*arguments):
        outcome = real_advance(*arguments)
        project.answer({audited: next(each for each in CLASSES if each != TRUTH[audited - 1])})
        return outcome

    project, real_advance, audited = start(owner), Loop.advance, None
    work()
    while (state := project.get()["state"]) != "certified":
        rows = project.lease(20)
        audited = audited or (rows[0] if state == "auditing" else None)
        project.answer({row: TRUTH[row - 1] for row in rows})
        work()
    project.answer({1: TRUTH[0], 2: CLASSES[CLASSES.index(TRUTH[1]) - 1]})
    monkeypatch.setattr(Loop, "advance", advance)

    jobs.run_job(server.database, "learn", project.id)

    assert project.get()["certificate"] is None


def test_a_check_waits_for_the_answers_that_came_before_it(owner, work):
    project = start(owner, audit=False)
    work()
    project.answer({100: CLASSES[CLASSES.index(TRUTH[99]) - 1]})
    ok(project.post("/review"))

    work()

    assert 100 in [case["row"] for case in project.get("/review")["doubted"]["items"]]


def test_a_check_is_not_put_off_by_a_steady_flow_of_answers(server, owner, work):
    project = start(owner, audit=False)
    work()
    ok(project.post("/review"))
    project.answer({101: TRUTH[100]})

    jobs.run_job(server.database, "review", project.id)

    assert not project.get("/review")["checking"]


def test_many_rounds_leave_a_thinned_history_and_one_set_of_labels(
    server, owner, work, monkeypatch
):
    monkeypatch.setattr(rounds, "_RECENT_ROUNDS", 2)
    monkeypatch.setattr(rounds, "_OLDER_ROUNDS", 3)
    project = start(owner, audit=False)
    work()
    for row in range(101, 115):
        project.answer({row: TRUTH[row - 1]})
        work()

    with server.database.read() as session:
        kept = session.scalars(select(Round.number).filter_by(project_id=project.id)).all()
        sets = session.scalars(select(PredictionSet.id).filter_by(project_id=project.id)).all()
    assert sorted(kept) == [1, 9, 13, 14, 15]
    assert len(sets) == 1
