import time

import pytest
from sqlalchemy import update

from rowcall.db.models import Skip
from rowcall.services.labeling import skips
from tests.support.project import Project, ok, refusal
from tests.support.tables import CLASSES, animals

CONTENT, TRUTH = animals(1500, spread=0.5)


def work_until(project, state):
    """Returns the rows that were answered during an audit."""
    audited = []
    while (status := project.settle())["state"] != state:
        rows = project.work(20, TRUTH)
        assert rows, status["detail"]
        audited += rows * (status["state"] == "auditing")
    return audited


@pytest.fixture
def fresh(owner):
    return Project.create(owner, CONTENT, classes=CLASSES)


def test_a_project_certifies_itself_and_goes_on_to_a_higher_target(fresh):
    assert "no certificate" in refusal(fresh.request("GET", "/certificate"), 409)

    work_until(fresh, "certified")

    status, certificate = fresh.get(), fresh.get("/certificate")
    assert status["certificate"] == certificate
    assert fresh.accuracy(TRUTH) >= certificate["accuracy_at_least"] >= 0.95
    assert certificate["confidence"] == 0.95
    assert 0 < certificate["audited_rows"] < status["human_labels"] < 400
    assert (certificate["rows"], certificate["class_names"]) == (1500, CLASSES)
    assert fresh.lease(1) == []
    assert "disagree was not measured" in certificate["limits"][-1]

    ok(fresh.request("PATCH", json={"target_accuracy": 0.98}))
    work_until(fresh, "certified")

    assert fresh.get("/certificate")["accuracy_at_least"] >= 0.98
    assert fresh.get()["human_labels"] > status["human_labels"]


def test_an_audit_waits_less_long_for_someone_to_take_a_skipped_row(server, fresh):
    def given_up_after(seconds):
        with server.database.write() as session:
            own = update(Skip).filter_by(project_id=fresh.id)
            session.execute(own.values(created_at=time.time() - seconds))
            skips.give_up_unclaimed(session, 600)
            return skips.passed_rows(session, fresh.id)

    fresh.join(server, "second")
    (row,) = fresh.lease(1)
    ok(fresh.post("/skips", row=row))
    assert given_up_after(100) == []

    work_until(fresh, "auditing")

    assert given_up_after(100) == [row]


def test_the_audited_labels_are_the_exported_ones(fresh):
    work_until(fresh, "auditing")
    frozen = fresh.labels()

    audited = work_until(fresh, "certified")

    changed = [new["row"] for old, new in zip(frozen, fresh.labels(), strict=True) if old != new]
    assert changed == sorted(audited)


def test_changing_an_audit_answer_withdraws_the_certificate(fresh):
    first = work_until(fresh, "certified")[0]

    fresh.answer({first: next(name for name in CLASSES if name != TRUTH[first - 1])})

    assert fresh.get()["certificate"] is None
    status = fresh.settle()
    assert status["certificate"] is None
    assert status["withdrawn"] == "An answer of its audit was changed."
    work_until(fresh, "certified")
    assert fresh.get()["withdrawn"] is None


def test_an_owner_can_start_the_audit(owner):
    project = Project.create(owner, CONTENT, classes=CLASSES, audit=False)
    assert "no labels to audit" in refusal(project.post("/audit"), 409)
    for _ in range(5):
        project.work(20, TRUTH)
    assert project.settle()["state"] == "labeling"

    ok(project.post("/audit"))

    assert project.settle()["state"] == "auditing"
    assert work_until(project, "certified")


def test_a_method_that_ends_goes_on_to_the_audit(owner):
    settings = {"method": "sls2", "method_settings": {"starting_labels": 40, "budget": 5}}
    project = Project.create(owner, CONTENT, classes=CLASSES, **settings)

    assert work_until(project, "certified")


def test_nothing_is_estimated_from_the_first_few_answers(fresh):
    fresh.work(5, TRUTH)
    assert fresh.settle()["outlook"]["estimated_accuracy"] is None

    fresh.work(20, TRUTH)

    assert 0.5 < fresh.settle()["outlook"]["estimated_accuracy"] <= 1
