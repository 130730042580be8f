import pytest

from tests.support.importing import file_labels, imported, send, undo
from tests.support.project import Project, ok, refusal
from tests.support.tables import CLASSES, animals, other_than, to_csv

MORE, TRUTH = animals(200, labeled=10, seed=1, first_id=300)


def labels_file(labels):
    return to_csv(["tag", "label"], [[f"A-{row - 1:05}", each] for row, each in labels.items()])


def test_imports_are_undone_one_by_one_down_to_an_empty_project(learned):
    first, export = file_labels(learned), [each["tag"] for each in learned.export()]
    appended = imported(learned, "/rows", MORE)
    second = file_labels(learned)
    relabeled = imported(learned, "/labels", labels_file({1: other_than(first[1]), 99: "fox"}))
    repeat = imported(learned, "/rows", MORE)
    assert "changed nothing" in refusal(undo(learned, repeat["id"]), 409)
    assert "First undo the later" in refusal(undo(learned, appended["id"]), 409)

    for _ in range(2):
        ok(undo(learned, relabeled["id"]))
        assert file_labels(learned) == second
    assert ok(undo(learned, appended["id"])).json()["rows"] == 300
    assert (file_labels(learned), [each["tag"] for each in learned.export()]) == (first, export)
    assert learned.get("/rows", search="A-00300")["items"] == []
    assert max(learned.lease(1000)) <= 300
    assert "undone" in refusal(learned.request("GET", f"/labels?import={appended['id']}"), 409)

    status = ok(undo(learned, learned.get("/imports")[-1]["id"])).json()
    assert (status["rows"], status["state"], learned.labels()) == (0, "failed", [])
    rows = [[n, f"text {n % 2}", ["yes", "no"][n % 2] if n < 20 else ""] for n in range(300)]
    imported(learned, "/rows", to_csv(["tag", "words", "label"], rows))
    assert (learned.get()["classes"], learned.get()["failure"]) == (["no", "yes"], None)
    assert learned.accuracy(["yes", "no"] * 150) == 1


@pytest.mark.parametrize("method", ["auto", "autoasl", "sls2"])
def test_other_rows_of_the_same_numbers_inherit_nothing(owner, method):
    settings = {"label_column": "label", "audit": False, "method": method}
    project = Project.create(owner, animals(labeled=60, spread=0.4)[0], **settings)
    imported(project, "/rows", MORE)
    ok(project.post("/skips", row=301, note="Odd", flag=True))
    ok(project.post("/map"))
    other, truth = animals(200, spread=0.4, seed=2)

    ok(undo(project))
    imported(project, "/rows", other)

    new = project.labels()[300:]
    assert sum(each["label"] == label for each, label in zip(new, truth, strict=True)) > 180
    assert (len(file_labels(project)), project.get("/review")["flagged"]["total"]) == (60, 0)
    assert project.get()["failure"] is None


def test_an_answer_keeps_the_import_until_it_is_withdrawn(server, learned):
    imported(learned, "/rows", MORE)
    learned.answer({7: "cat"})
    colleague = learned.join(server, "undoing-colleague")
    colleague.answer({400: "cat"})
    ok(learned.request("PUT", "/members/undoing-colleague/set-aside"))
    assert "row 400 has been answered" in refusal(undo(learned), 409)
    ok(colleague.request("DELETE", "/answers/400"))
    ok(learned.request("PUT", "/rows/450/ruling", json={"label": "dog"}))
    assert "row 450" in refusal(undo(learned), 409)
    ok(learned.request("DELETE", "/rows/450/ruling"))

    ok(undo(learned))

    assert learned.label_of(7) == ("cat", "human")


def test_imported_labels_are_kept_by_a_later_answer_only(learned):
    learned.answer({100: "cat"})
    imported(learned, "/labels", labels_file({100: "dog", 101: "dog"}))
    ok(undo(learned))
    assert (learned.settle()["human_labels"], learned.get("/rows/100")["file_label"]) == (1, None)
    imported(learned, "/labels", labels_file({100: "dog", 101: "dog"}))
    learned.answer({101: "dog"})
    assert "row 101" in refusal(undo(learned), 409)


def test_an_answer_on_its_way_never_reaches_the_next_row_of_that_number(learned):
    imported(learned, "/rows", MORE)
    leased = ok(learned.post("/queue", count=1000)).json()
    rows = [each["row"] for each in leased["rows"]]
    old, gone, as_of = min(rows), max(rows), leased["as_of"]
    assert old <= 300 < gone
    ok(undo(learned))
    imported(learned, "/rows", animals(200, seed=2, first_id=900)[0])

    for late in (
        learned.post("/answers", answers=[{"row": gone, "label": "cat"}]),
        learned.post("/answers", answers=[{"row": gone, "label": "cat", "as_of": as_of}]),
        learned.post("/skips", row=gone, as_of=as_of),
        learned.request("DELETE", f"/answers/{gone}?as_of={as_of}"),
        learned.request("PUT", f"/rows/{gone}/ruling", json={"label": "cat", "as_of": as_of}),
    ):
        assert f"undone the import that added row {gone}" in refusal(late, 422)

    ok(learned.post("/answers", answers=[{"row": old, "label": "cat", "as_of": as_of}]))
    ok(learned.request("DELETE", "/queue"))
    assert learned.answer({gone: "cat"}) == 1


@pytest.mark.parametrize("wanted", [{}, {"source": "predicted"}])
def test_a_poll_learns_which_rows_are_gone(learned, wanted):
    imported(learned, "/rows", MORE)
    copy = {each["row"]: each["label"] for each in learned.labels(**wanted)}
    query = {"since": learned.get("/labels")["round"], "limit": 70, **wanted}
    ok(undo(learned))
    imported(learned, "/rows", animals(50, seed=2, first_id=900)[0])

    while query.get("cursor", True):
        page = learned.get("/labels", **query)
        assert len(page["items"]) + len(page.get("removed", [])) <= 70
        copy |= {each["row"]: each["label"] for each in page["items"]}
        copy = {row: label for row, label in copy.items() if row not in page.get("removed", [])}
        query["cursor"] = page["next_cursor"]

    assert copy == {each["row"]: each["label"] for each in learned.labels(**wanted)}


def test_certificates_stay_true(owner):
    content, truth = animals(600, spread=0.4)
    project = Project.create(owner, content, classes=CLASSES, target_accuracy=0.85)
    project.certify(truth)
    certificate, labels = project.get("/certificate"), project.labels()
    imported(project, "/rows", animals(200, seed=1)[0])
    ok(project.post("/audit"))
    assert project.settle()["state"] == "auditing"

    ok(undo(project))

    assert (project.settle()["certificate"], project.labels()) == (certificate, labels)
    more, more_truth = animals(200, spread=0.4, seed=2)
    imported(project, "/rows", more)
    assert min(project.certify(truth + more_truth)) > 600

    row = project.labels(source="predicted")[0]["row"]
    ok(send(project, "/labels", to_csv(["row", "label"], [[row, project.label_of(row)[0]]])))
    assert project.settle()["state"] == "certified"
    assert ok(undo(project)).json()["certificate"] is None
    standing = [each["first_row"] for each in project.get("/certificates") if each["stands"]]
    assert standing == [601]
    project.certify(truth + more_truth)


def test_an_audit_of_old_and_new_rows_ends_and_their_certificate_keeps_the_import(owner):
    content, truth = animals(600, spread=0.4)
    project = Project.create(owner, content, classes=CLASSES, target_accuracy=0.8, audit=False)
    for _ in range(2):
        project.work(20, truth)
    one, (label,) = animals(1, spread=0.1, seed=5)
    imported(project, "/rows", one)
    ok(project.post("/audit"))
    assert project.settle()["state"] == "auditing"
    ok(undo(project))
    assert project.settle()["failure"] is None

    imported(project, "/rows", one)
    ok(project.post("/audit"))
    assert 601 not in project.certify([*truth, label])

    assert "a certificate has been issued" in refusal(undo(project), 409)
