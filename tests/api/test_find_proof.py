"""A search from the first answer to its certificate, and what may happen on the way."""

import pytest

from rowcall.services.access import lock_project
from tests.support.finding import CLASSES, change, charges, class_id, find_some, found_rows, search
from tests.support.project import Project, ok, refusal
from tests.support.server import Server
from tests.support.tables import to_csv

CONTENT, TRUTH = charges()
MORE, MORE_TRUTH = charges(400, frauds=20, seed=1, first_id=600)


def recall(project, truth):
    return len(found_rows(project)) / truth.count("fraud")


def in_audit(project):
    """Returns the status once some draws are answered."""
    project.certify(TRUTH, until="auditing")
    project.work(20, TRUTH)
    status = project.settle()
    assert (status["state"], status["outlook"]["audited_rows"] > 0) == ("auditing", True)
    return status


def proof(status):
    outlook = status["outlook"]
    return status["state"], outlook["audited_rows"], outlook["recall_at_least"]


@pytest.fixture
def project(owner):
    return search(owner, CONTENT)


def test_a_search_proves_its_recall_and_goes_on_to_a_higher_one(project):
    searched = project.certify(TRUTH, until="auditing")
    first = project.get()["outlook"]
    assert first["found"] == len(found_rows(project))
    assert len(set(searched[:100]) & set(found_rows(project))) >= 20  # Random order finds 4.

    project.certify(TRUTH)

    status, certificate = project.get(), project.get("/certificate")
    assert status["certificate"] == certificate
    assert (
        recall(project, TRUTH) >= certificate["recall_at_least"] >= 0.8 > first["recall_at_least"]
    )
    assert certificate["class_names"][certificate["sought_class"]] == "fraud"
    assert certificate["found"] == len(found_rows(project))
    assert (certificate["accuracy_at_least"], status["outlook"]["accuracy_low"]) == (None, None)
    assert status["human_labels"] < 450
    assert all(each["label"] and each["confidence"] for each in project.labels())
    (listed,) = project.get("/certificates")
    assert (listed["stands"], listed["recall_at_least"]) == (True, certificate["recall_at_least"])

    change(project, find={"class": "fraud", "recall": 0.95})
    assert proof(project.settle())[:2] == ("auditing", certificate["audited_rows"])
    project.certify(TRUTH)

    assert project.get("/certificate")["recall_at_least"] >= 0.95


def test_an_owner_stops_at_the_bound_reached_and_goes_on(project):
    assert "Answer some rows first" in refusal(project.post("/stop"), 409)
    reached = in_audit(project)["outlook"]

    assert ok(project.post("/stop")).json()["stopped"]

    status = project.settle()
    assert (status["state"], project.lease(1)) == ("certified", [])
    assert status["certificate"]["recall_at_least"] == reached["recall_at_least"] < 0.8
    change(project, find=status["find"])
    ok(project.post("/stop"))
    assert project.settle()["certificate"] == status["certificate"]

    assert not ok(project.post("/audit")).json()["stopped"]

    status = project.settle()
    assert proof(status) == ("auditing", reached["audited_rows"], reached["recall_at_least"])
    assert status["certificate"] is None
    project.certify(TRUTH)
    assert project.get("/certificate")["recall_at_least"] >= 0.8


@pytest.mark.parametrize("automatic", [True, False])
def test_a_stop_before_any_audit_certifies_no_more_than_is_known(owner, automatic):
    project = search(owner, CONTENT, audit=automatic)
    find_some(project, TRUTH, 3)

    ok(project.post("/stop"))

    certificate = project.settle()["certificate"]
    assert 0 < certificate["recall_at_least"] <= recall(project, TRUTH) < 1
    assert not change(project, find={"class": "fraud", "recall": 0.85})["stopped"]
    assert project.settle()["state"] == "labeling"
    if not automatic:
        project.certify(TRUTH, until="finished")
        ok(project.post("/audit"))
    project.certify(TRUTH)
    assert project.get("/certificate")["recall_at_least"] >= 0.85


def test_a_stop_with_nothing_found_proves_nothing(project):
    project.answer({TRUTH.index("fine") + 1: "fine"})

    ok(project.post("/stop"))

    certificate = project.settle()["certificate"]
    assert (certificate["found"], certificate["recall_at_least"]) == (0, 0)


def test_a_stop_holds_when_its_certificate_is_withdrawn(owner):
    project = search(owner, CONTENT, audit=False)
    find_some(project, TRUTH, 3)
    ok(project.post("/stop"))
    first = project.settle()["certificate"]

    ok(project.post("/classes", name="unclear"))

    status = project.settle()
    assert (status["state"], status["stopped"], project.lease(1)) == ("certified", True, [])
    assert status["certificate"]["recall_at_least"] < first["recall_at_least"]


def test_only_a_search_can_be_stopped(owner):
    project = Project.create(owner, CONTENT, classes=CLASSES)
    project.work(5, TRUTH)

    assert "`find`" in refusal(project.post("/stop"), 409)


def test_another_goal_withdraws_the_certificate_and_keeps_the_answers(owner):
    project = Project.create(owner, CONTENT, classes=CLASSES, target_accuracy=0.9)
    answered = len(set(project.certify(TRUTH)))

    status = change(project, find={"class": "fraud", "recall": 0.8})

    assert (status["certificate"], status["outlook"]["accuracy_low"]) == (None, None)
    assert status["withdrawn"] == 'The goal was changed to finding "fraud".'
    assert project.settle()["human_labels"] == answered
    project.certify(TRUTH)
    assert project.get("/certificate")["recall_at_least"] >= 0.8

    change(project, find={"class": "fine"})
    status = project.settle()
    assert status["withdrawn"] == 'The goal was changed to finding "fine".'
    assert status["outlook"]["found"] == len(project.labels(label="fine", source="human"))

    assert change(project, find=None)["outlook"]["found"] is None
    project.certify(TRUTH)
    certificate = project.get("/certificate")
    assert (certificate["accuracy_at_least"] >= 0.9, certificate["recall_at_least"]) == (True, None)
    assert [each["stands"] for each in project.get("/certificates")] == [False, False, True]


def test_a_second_month_is_searched_and_proved_by_itself(project):
    project.certify(TRUTH)

    assert project.append(MORE)["state"] != "certified"
    asked = project.certify(TRUTH + MORE_TRUTH)

    assert min(asked) > 600
    certificate, batches = project.get("/certificate"), project.get("/certificates")
    assert [(each["last_row"], each["stands"]) for each in batches] == [(600, True), (1000, True)]
    assert (certificate["rows"], certificate["found"]) == (1000, len(found_rows(project)))
    assert 0.7 < certificate["recall_at_least"] <= recall(project, TRUTH + MORE_TRUTH)


def test_rows_that_come_after_a_stop_pursue_the_target(project):
    in_audit(project)
    ok(project.post("/stop"))
    project.settle()

    status = project.append(MORE)

    assert (status["stopped"], status["stopped_rows"]) == (False, 600)
    project.work(20, TRUTH + MORE_TRUTH)
    assert ok(project.post("/audit")).json()["stopped_rows"] == 600
    assert min(project.certify(TRUTH + MORE_TRUTH)) > 600
    first, second = (each for each in project.get("/certificates") if each["stands"])
    assert first["recall_at_least"] < 0.8 <= second["recall_at_least"]
    assert ok(project.post("/audit")).json()["stopped_rows"] == 0
    assert project.settle()["state"] != "certified"


def test_a_stop_does_not_outlast_the_rows_that_an_undo_removes(server, project):
    project.work(20, TRUTH)
    import_id = project.append(MORE)["last_import"]["id"]
    worker = server.worker()
    with server.database.write() as session:
        lock_project(session, project.id)  # So that the worker is not caught holding the lock.
        worker.suspend()  # Or its certificate would forbid the undo.
    try:
        assert ok(project.post("/stop")).json()["stopped_rows"] == 1000
        ok(project.post(f"/imports/{import_id}/undo"))
    finally:
        worker.resume()

    status = project.settle()
    assert (status["state"], status["stopped"], status["stopped_rows"]) == ("certified", True, 600)
    assert project.append(MORE)["state"] == "labeling"


def test_the_proof_rests_on_answers_alone(project):
    """Each of these changes would end an audit of accuracy."""

    def make_changes(before):
        unasked = [each["row"] for each in project.labels(source="predicted")][:5]
        labels = to_csv(["ref", "label"], [[f"C-{row - 1:06}", "fraud"] for row in unasked])
        rule = {"conditions": [{"column": "ref", "contains": "C-00059"}], "label": "fraud"}
        effect = ok(project.post("/rules/preview", **rule)).json()["effect"]
        assert (effect["drops_audit"], effect["withdraws_certificate"]) == (False, False)
        rule_id = ok(project.post("/rules", **rule)).json()["id"]
        assert proof(project.settle()) == before
        ok(project.request("DELETE", f"/rules/{rule_id}"))
        form = {"label_column": "label", "id_column": "ref"}
        ok(project.request("POST", "/labels", files={"file": ("l.csv", labels)}, data=form))
        status = project.settle()
        assert (proof(status), status["last_import"]["counts"]["labels"]) == (before, 5)
        ok(project.post(f"/imports/{status['last_import']['id']}/undo"))
        change(project, columns={"channel": {"included": before[0] == "certified"}})
        status = project.settle()
        assert (proof(status), status["audit_dropped"]) == (before, None)

    make_changes(proof(in_audit(project)))
    project.certify(TRUTH)

    make_changes(proof(project.get()))

    assert project.get()["withdrawn"] is None


def test_a_rename_keeps_the_proof_and_a_new_class_ends_it(project):
    project.certify(TRUTH)
    before = proof(project.get())

    ok(project.request("PATCH", f"/classes/{class_id(project, 'fraud')}", json={"name": "scam"}))
    status = project.settle()
    assert (proof(status), status["certificate"]["class_names"]) == (before, ["fine", "scam"])

    ok(project.post("/classes", name="unclear"))
    assert not project.get()["outlook"]["recall_at_least"]
    status = project.settle()
    assert (status["certificate"], status["withdrawn"]) == (None, 'The class "unclear" was added.')


def test_a_row_that_is_no_longer_of_the_class_leaves_the_certificate(project):
    project.certify(TRUTH)
    before = project.get("/certificate")

    for row in found_rows(project)[:12]:
        ok(project.request("PUT", f"/rows/{row}/ruling", json={"label": "fine"}))

    status = project.settle()
    assert (status["certificate"], status["outlook"]["found"]) == (None, before["found"] - 12)
    assert status["outlook"]["recall_at_least"] < 0.8
    assert status["withdrawn"]


def test_a_slipped_no_is_asked_again(project):
    find_some(project, TRUTH, 10)
    slipped = next(row for row in project.lease(10) if TRUTH[row - 1] == "fraud")
    project.answer({slipped: "fine"})

    asked = project.certify(TRUTH)

    assert slipped in asked
    assert project.label_of(slipped) == ("fraud", "human")


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_a_killed_worker_goes_on_with_the_same_audit(tmp_path, request, database):
    url = request.getfixturevalue("new_postgres")() if database == "postgres" else None
    with Server(tmp_path, database_url=url) as server:
        project = search(server.client("owner", admin=True), CONTENT)
        before = in_audit(project)["outlook"]

        server.kill()
        server.start()

        project.work(10, TRUTH)
        after = project.settle()["outlook"]
        assert after["audited_rows"] == before["audited_rows"] + 10
        assert after["recall_at_least"] >= before["recall_at_least"]
        unseen = [{"amount": "5", "distance": "5", "channel": "web"}]
        assert ok(project.post("/predict", rows=unseen)).json()["items"][0]["label"] == "fraud"
        project.certify(TRUTH)
        assert project.get("/certificate")["recall_at_least"] >= 0.8


def test_a_stop_just_before_an_append_certifies_the_earlier_rows(project):
    find_some(project, TRUTH)
    ok(project.request("POST", "/stop"))
    project.append(MORE)

    status = project.settle()

    assert (status["state"], status["stopped_rows"]) == ("labeling", 600)
    assert [each["last_row"] for each in project.get("/certificates") if each["stands"]] == [600]
    assert min(project.lease(20)) > 600


def test_a_colleague_who_never_comes_does_not_hold_back_the_last_look(server, owner):
    content, truth = charges(120, frauds=12)
    project = search(owner, content, recall=0.95)
    project.join(server, "absent")
    find_some(project, truth, 8)
    slipped = found_rows(project)[-1]
    project.answer(dict(enumerate(truth, 1)) | {slipped: "fine"})

    assert project.certify(truth).count(slipped) == 2
    assert project.get("/certificate")["found"] == 12
