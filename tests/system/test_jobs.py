"""The test is the worker here, so it can break a job, or act in the middle of one."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sqlalchemy import select

from rowcall.db.models import CertificateRecord, Job, PredictionSet, Round, Withdrawal
from rowcall.db.models import Project as ProjectRecord
from rowcall.domain.method_settings import PROJECT_METHODS
from rowcall.domain.nouns import Lane
from rowcall.learning.features.text_models import TextModel
from rowcall.learning.loop import Loop
from rowcall.services.stores import jobs
from rowcall.services.stores.jobs import MAX_FAILURES
from rowcall.worker import embedding, importing, learners, mapping, reviewing, rounds, running
from tests.support.project import Project, ok, upload
from tests.support.server import Server, wait_for
from tests.support.tables import CLASSES, animals, to_csv

CONTENT, TRUTH = animals(600, labeled=60, spread=0.4)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jobs"), "--no-worker") as started:
        yield started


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


@pytest.mark.parametrize("method", PROJECT_METHODS)
@pytest.mark.parametrize("is_auditing", [False, True])
def test_after_a_restart_only_an_answer_runs_a_round(server, owner, work, method, is_auditing):
    def predict():
        rows = [{"weight": n, "height": -n, "coat": "grey"} for n in range(7)]
        with ThreadPoolExecutor(1) as pool:
            reply = pool.submit(project.post, "/predict", rows=rows)
            wait_for(lambda: work() or reply.done(), "the prediction")
        return ok(reply.result()).json()

    project = start(owner, audit=False, method=method, method_settings={"starting_labels": 20})
    work()
    if is_auditing:
        ok(project.post("/audit"))
        work()
    before = (predict(), project.get(), project.labels())

    for job in ("/map", "/review"):
        learners.forget(project.id)
        ok(project.post(job))
        work()
    learners.forget(project.id)

    assert (predict(), project.get(), project.labels()) == before
    assert project.get("/map")["points"]


def test_a_table_is_scored_by_a_worker_that_did_not_run_its_round(server, owner, work, monkeypatch):
    every_job = running._OPEN
    monkeypatch.setattr(running, "_OPEN", every_job.where(Job.lane != Lane.SCORE))
    project = start(owner, audit=False)
    work()
    assert (project.get()["up_to_date"], project.labels()[-1]["label"]) == (False, None)
    monkeypatch.setattr(running, "_OPEN", every_job)
    learners.forget(project.id)

    work()

    assert project.get()["round"] == project.get("/labels")["round"] == 1
    assert project.accuracy(TRUTH) > 0.95


def test_one_lanes_success_does_not_hide_anothers_crashes(server, owner, work):
    project = start(owner, audit=False)
    work()
    with server.database.write() as session:
        jobs.request(session, project.id, Lane.EMBED)

    for row in range(101, 101 + MAX_FAILURES):
        assert project.get()["embedding_failure"] is None
        assert row == 101 or "embedding the text" in project.get()["failure"]
        running.record_crash(server.database, Lane.EMBED, project.id)
        embedding.try_again(server.database)  # As the next worker does.
        project.answer({row: TRUTH[row - 1]})
        running.run_due(server.database, Lane.LEARN, project.id)

    status = project.get()
    assert (status["state"], status["up_to_date"], status["failure"]) == ("labeling", True, None)
    assert "crashed" in status["embedding_failure"]
    assert ok(project.post("/retry")).json()["embedding_failure"] is None
    work()


def test_scoring_that_kills_its_worker_is_given_up_although_every_round_succeeds(
    server, owner, work, monkeypatch
):
    project, real = start(owner, audit=False), Loop.score
    work()
    monkeypatch.setattr(Loop, "score", lambda *_: sys.exit())

    for row in range(101, 101 + MAX_FAILURES):
        project.answer({row: TRUTH[row - 1]})
        with pytest.raises(SystemExit):
            work()
        project.answer({row + 100: TRUTH[row + 99]})
        running.record_crash(server.database, Lane.LEARN, project.id)

    assert project.get()["state"] == "failed"
    assert "labeling the table" in project.get()["detail"]
    monkeypatch.setattr(Loop, "score", real)
    work()
    assert (project.get()["state"], project.get()["up_to_date"]) == ("labeling", True)


def test_a_review_that_was_given_up_is_not_asked_for_by_every_round(owner, work, monkeypatch):
    def fail(*arguments):
        tries.append(arguments)
        raise MemoryError

    tries, project = [], start(owner, audit=False, reask=True)
    monkeypatch.setattr(reviewing, "check_answers", fail)
    work()
    for first in (101, 161, 221):
        project.answer({row: TRUTH[row - 1] for row in range(first, first + 60)})
        work()

    assert len(tries) == 1
    assert "checking the answers" in project.get()["failure"]


@pytest.mark.parametrize("is_purged", [False, True])
@pytest.mark.parametrize(
    ("place", "step"), [(Loop, "advance"), (Loop, "score"), (importing, "plan_import")]
)
def test_deleting_a_project_during_a_job_is_no_fault(
    server, owner, work, monkeypatch, caplog, place, step, is_purged
):
    def delete_first(*arguments):
        monkeypatch.setattr(place, step, real)
        ok(project.request("DELETE", params={"confirm": "table"}))
        if is_purged:
            running.run_due(server.database, Lane.PURGE, project.id)
        return real(*arguments)

    project, real = start(owner, audit=False), getattr(place, step)
    monkeypatch.setattr(place, step, delete_first)

    work()

    assert [record for record in caplog.records if record.exc_info] == []
    with server.database.read() as session:
        assert session.get(ProjectRecord, project.id) is None


def test_a_certificate_is_never_edited_and_one_at_most_stands(server, owner, work):
    def records():
        query = select(CertificateRecord.statement, Withdrawal.reason).outerjoin(Withdrawal)
        mine = query.where(CertificateRecord.project_id == project.id)
        with server.database.read() as session:
            return session.execute(mine.order_by(CertificateRecord.id)).all()

    project = start(owner)
    work()
    while project.get()["state"] != "certified":
        project.answer({row: TRUTH[row - 1] for row in project.lease(20)})
        work()
    ((first, _),) = records()
    ok(project.request("PATCH", json={"reask": True}))
    work()
    assert records() == [(first, None)]

    row = project.labels(source="predicted")[0]["row"]
    project.answer({row: TRUTH[row - 1]})
    work()
    ok(project.post("/classes", name="owl"))

    (kept, replaced), (second, withdrawn) = records()
    assert (kept, second["model_labeled_rows"]) == (first, first["model_labeled_rows"] - 1)
    assert "replaced" in replaced
    assert withdrawn == project.get()["withdrawn"] == 'The class "owl" was added.'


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

    running.run_due(server.database, Lane.LEARN, project.id)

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

    running.run_due(server.database, Lane.REVIEW, project.id)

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


def test_the_queue_is_full_before_any_text_is_embedded_and_the_progress_rises(
    server, owner, work, monkeypatch
):
    def embed(model, texts):
        status = project.get()
        seen.append((status["embedding_progress"], status["round"] > 0))
        return np.random.default_rng(0).normal(size=(len(texts), 8))

    seen, rows = [], [[f"My card number {n} has not come yet", "AB"[n % 2]] for n in range(40)]
    monkeypatch.setattr(TextModel, "embed", embed)
    monkeypatch.setattr(embedding, "_TEXTS_A_WRITE", 10)
    project = start(owner, to_csv(["note", "label"], rows), audit=False)
    work()

    assert seen == [(0, True), (0.25, True), (0.5, True), (0.75, True)]
    assert project.get()["embedding_progress"] is None
