import pytest

from tests.support.project import Project, ok
from tests.support.tables import CLASSES, animals, other_than

CONTENT, TRUTH = animals(1_500, spread=0.3)


@pytest.fixture
def auditing(owner):
    project = Project.create(owner, CONTENT, classes=CLASSES, audit=False, show_guess=True)
    project.work(20, TRUTH), project.work(20, TRUTH), project.work(20, TRUTH)
    ok(project.post("/audit"))
    assert project.settle()["state"] == "auditing"
    return project


def slip(project):
    """On the audit's next row."""
    (row,) = project.lease(1)
    project.answer({row: other_than(TRUTH[row - 1])})
    project.settle()
    return row


def look(project, row):
    project.settle()
    (item,) = ok(project.post("/queue", count=1)).json()["rows"]
    assert (item["row"], item["guess"]) == (row, None)
    assert project.answer({row: TRUTH[row - 1]}) == 1


def test_one_annotator_gets_the_row_again_until_two_answers_agree(auditing):
    row = slip(auditing)
    look(auditing, row)
    assert auditing.settle()["outlook"]["audited_rows"] == 0
    look(auditing, row)

    assert auditing.label_of(row) == (TRUTH[row - 1], "human")
    assert row not in auditing.certify(TRUTH)
    certificate = auditing.get("/certificate")
    assert (certificate["second_looks"], certificate["changed_by_second_look"]) == (1, 1)
    assert certificate["errors_found"] == 0


def test_a_retried_request_is_no_look(auditing):
    (row,) = auditing.lease(1)
    first = {"row": row, "label": other_than(TRUTH[row - 1]), "key": "first"}
    ok(auditing.post("/answers", answers=[first]))
    auditing.settle()
    assert auditing.answer({row: first["label"]}) == 0
    assert auditing.lease(1) == [row]
    assert ok(auditing.post("/answers", answers=[first])).json()["stored"] == 0
    assert auditing.settle()["outlook"]["audited_rows"] == 0

    assert auditing.answer({row: first["label"]}) == 1

    assert auditing.settle()["outlook"]["audited_rows"] == 1
    assert auditing.answer({row: first["label"]}) == 0


def test_a_look_counts_after_its_lease_and_can_be_undone(auditing):
    row = slip(auditing)
    assert auditing.lease(1) == [row]
    ok(auditing.request("DELETE", "/queue"))
    auditing.answer({row: other_than(TRUTH[row - 1])})
    assert auditing.settle()["outlook"]["audited_rows"] == 1

    ok(auditing.request("DELETE", f"/answers/{row}"))

    assert auditing.settle()["outlook"]["audited_rows"] == 0
    assert auditing.label_of(row) == (other_than(TRUTH[row - 1]), "human")
    look(auditing, row), look(auditing, row)
    assert auditing.label_of(row)[0] == TRUTH[row - 1]


def test_a_skipped_look_leaves_the_answer(auditing):
    row = slip(auditing)
    assert auditing.lease(1) == [row]
    ok(auditing.post("/skips", row=row))

    assert row not in auditing.certify(TRUTH)
    assert auditing.get("/certificate")["errors_found"] == 1


def test_in_a_team_the_look_goes_to_someone_else(server, auditing):
    colleague = auditing.join(server, "colleague")
    row = slip(auditing)
    assert row not in auditing.lease(5)
    ok(auditing.request("DELETE", "/queue"))

    look(colleague, row)
    look(auditing, row)

    assert auditing.label_of(row)[0] == TRUTH[row - 1]


def test_a_colleague_who_never_comes_does_not_hold_up_the_audit(server, auditing):
    auditing.join(server, "absent")
    row = slip(auditing)
    assert auditing.certify(TRUTH).count(row) == 2


def test_with_looks_off_a_slip_is_an_error(owner):
    project = Project.create(owner, CONTENT, classes=CLASSES, second_look=False)
    project.certify(TRUTH, until="auditing")
    row = slip(project)
    assert project.get()["outlook"]["audited_rows"] == 1
    assert row not in project.lease(20)


def test_a_slip_before_the_audit_is_caught_by_default(owner):
    project = Project.create(owner, CONTENT, classes=CLASSES, audit=False)
    project.answer(dict(enumerate([other_than(TRUTH[0]), *TRUTH[1:120]], 1)))
    look(project, 1), look(project, 1)
    assert project.label_of(1)[0] == TRUTH[0]


def test_after_a_look_a_person_can_still_change_their_mind_and_undo_it_all(auditing):
    row = slip(auditing)
    assert auditing.lease(1) == [row]
    auditing.answer({row: other_than(TRUTH[row - 1])})

    auditing.answer({row: TRUTH[row - 1]})

    assert auditing.label_of(row) == (TRUTH[row - 1], "human")
    for source in ("human", "predicted"):
        ok(auditing.request("DELETE", f"/answers/{row}"))
        assert auditing.label_of(row)[1] == source


def test_a_queue_full_of_looks_for_an_absent_colleague_does_not_stall(server, auditing):
    auditing.join(server, "absent")
    rows = auditing.work(40, [other_than(label) for label in TRUTH])
    assert len(rows) >= 20
    assert set(rows) <= set(auditing.certify(TRUTH))


def test_once_no_look_is_wanted_an_answer_is_a_correction(auditing):
    row = slip(auditing)
    assert auditing.lease(1) == [row]
    auditing.answer({other: TRUTH[other - 1] for other in range(1, 1_501) if other != row})
    assert auditing.settle()["state"] == "certified"

    auditing.answer({row: TRUTH[row - 1]})

    assert auditing.label_of(row)[0] == TRUTH[row - 1]
