"""Choosing the goal of finding a class, and what follows from it outside the proof."""

import pytest

from tests.support.finding import CLASSES, change, charges, class_id, find_some, found_rows, search
from tests.support.project import Project, ok, refusal, upload
from tests.support.tables import animals, to_csv

CONTENT, TRUTH = charges()
FRAUD = {"class": "fraud"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"find": {"class": "scam"}}, '"scam" is not a class. The classes are "fine", "fraud"'),
        ({"find": {"recall": 0.9}}, "find.class"),
        ({"find": {"name": "fraud"}}, "find.class"),
        ({"find": "fraud"}, "find"),
        ({"find": FRAUD | {"recall": 0}}, "find.recall"),
        ({"find": FRAUD | {"recall": 95}}, "find.recall"),
        ({"find": FRAUD | {"precision": 0.9}}, "find.precision"),
        ({"find": FRAUD, "target_accuracy": 0.9}, "`target_accuracy`"),
        ({"find": FRAUD, "method": "sls2"}, 'needs the method "auto", not "sls2"'),
    ],
)
def test_a_bad_goal_is_refused_by_name_and_changes_nothing(owner, settings, cause):
    project = Project.create(owner, charges(40, frauds=2)[0], classes=CLASSES)
    before, count = project.get(), len(ok(owner.get("/projects")).json())

    assert cause in refusal(upload(owner, CONTENT, classes=CLASSES, **settings), 422)
    assert cause in refusal(project.request("PATCH", json=settings | {"name": "New"}), 422)

    assert (project.get(), len(ok(owner.get("/projects")).json())) == (before, count)


def test_the_goal_and_the_method_change_together(owner):
    settings = {"method": "autoasl", "target_accuracy": 0.9}
    project = Project.create(owner, CONTENT, classes=CLASSES, **settings)
    assert '"autoasl"' in refusal(project.request("PATCH", json={"find": FRAUD}), 422)

    status = change(project, find={"class": " FRAUD"}, method="auto")

    assert (status["find"], status["target_accuracy"]) == (FRAUD | {"recall": 0.95}, 0.9)
    assert status["outlook"]["target_accuracy"] is None
    assert "`find`" in refusal(project.request("PATCH", json={"method": "sls2"}), 422)
    assert change(project, name="Renamed")["find"] == status["find"]
    assert change(project, find=None, method="sls2")["find"] is None


def test_the_class_may_first_come_far_down_the_label_column(owner):
    rows = [[f"{at % 97}", "x" * 300, "fine" if at < 3 else ""] for at in range(30_000)]
    content = to_csv(["amount", "note", "label"], [*rows, ["9", "y", "Fraud"]])
    settings = {"label_column": "label", "excluded_columns": ["note"]}

    detail = refusal(upload(owner, content, find={"class": "scam"}, **settings), 422)
    project = Project.create(owner, content, find=FRAUD, **settings)

    assert 'The classes are "fine", "Fraud"' in detail
    assert (project.get()["find"]["class"], project.get()["rows"]) == ("Fraud", 30_001)


def test_the_class_outlasts_a_first_file_that_is_replaced(owner):
    project = Project.create(owner, charges(labeled=600)[0], label_column="label", find=FRAUD)
    ok(project.post(f"/imports/{project.get()['last_import']['id']}/undo"))
    project.settle()

    ok(
        project.request(
            "POST",
            "/rows",
            files={"file": ("b.csv", charges(labeled=0)[0].replace(b",\r\n", b",fine\r\n", 3))},
        )
    )

    status = project.settle()
    assert (status["rows"], status["classes"], status["find"]["class"]) == (600, CLASSES, "fraud")


def test_the_goal_follows_its_class(owner):
    project = search(owner, CONTENT, audit=False)
    found = find_some(project, TRUTH)["outlook"]["found"]
    fraud = class_id(project, "fraud")

    ok(project.request("PATCH", f"/classes/{fraud}", json={"name": "scam"}))
    assert project.settle()["find"] == {"class": "scam", "recall": 0.8}
    assert project.get()["outlook"]["found"] == found

    theft = ok(project.post("/classes", name="theft")).json()["id"]
    ok(project.post("/classes", name="unclear"))
    retire = {"retired": True}
    assert "Change the goal" in refusal(
        project.request("PATCH", f"/classes/{fraud}", json=retire), 409
    )
    ok(project.post(f"/classes/{fraud}/merge", into=theft))
    assert project.settle()["find"] == {"class": "theft", "recall": 0.8}
    assert '"theft"' in refusal(project.request("PATCH", f"/classes/{theft}", json=retire), 409)

    ok(project.request("PATCH", f"/classes/{class_id(project, 'fine')}", json=retire))
    status = project.settle()
    assert (status["state"], status["find"]["class"]) == ("labeling", "theft")


def test_the_curve_follows_the_order_of_the_answers_however_many_come_at_once(owner):
    project = search(owner, CONTENT, audit=False)
    assert project.get("/overview")["search_curve"] == []
    frauds = [row for row, label in enumerate(TRUTH, 1) if label == "fraud"]
    fine = [row for row, label in enumerate(TRUTH, 1) if label == "fine"]

    project.answer({row: TRUTH[row - 1] for row in [*fine[:5], *frauds[:12], *fine[5:40]]})
    project.answer({fine[0]: "fraud"})
    ok(project.request("DELETE", f"/answers/{frauds[0]}"))

    missing = project.settle()["outlook"]["estimated_missing"] or 0
    overview = project.get("/overview")
    curve = overview["search_curve"]
    assert [each["human_labels"] for each in curve] == list(range(52))
    assert [each["found"] for each in curve] == [0, *[1] * 5, *range(2, 13), *[12] * 35]
    assert curve[-1]["at_random"] == pytest.approx(51 * (12 + missing) / 600, abs=0.01)
    assert overview["curve"] == []


def test_the_rows_found_and_the_likeliest_of_the_rest_can_be_listed(owner):
    project = search(owner, CONTENT, audit=False)
    frauds = [row for row, label in enumerate(TRUTH, 1) if label == "fraud"]
    answered = {*range(1, 41), *frauds[:10]}
    project.answer({row: TRUTH[row - 1] for row in answered})
    project.settle()

    rest = project.get("/rows", unanswered=True, sort="likeliest", limit=14)

    assert rest["total"] == 600 - len(answered)
    assert len({each["row"] for each in rest["items"]} & set(frauds[10:])) >= 12
    assert all(each["source"] == "predicted" and each["confidence"] for each in rest["items"])
    assert found_rows(project) == frauds[:10]
    exported = project.export(label="fraud", source="human")
    assert [each["ref"] for each in exported] == [f"C-{row - 1:06}" for row in frauds[:10]]
    unseen = [{"amount": x, "distance": x, "channel": "web"} for x in ("5", "0")]
    predicted = ok(project.post("/predict", rows=unseen)).json()["items"]
    assert [each["label"] for each in predicted] == ["fraud", "fine"]
    change(project, find=None)
    assert "`find`" in refusal(project.request("GET", "/rows?sort=likeliest"), 422)


def test_a_search_is_blind_and_can_overlap(server, owner):
    project = search(owner, CONTENT, audit=False, show_guess=True)
    colleague = project.join(server, "second")
    find_some(project, TRUTH, 5)
    change(project, overlap=1)

    rows = ok(project.post("/queue", count=5)).json()["rows"]
    project.answer({each["row"]: TRUTH[each["row"] - 1] for each in rows})

    assert [each["guess"] for each in rows] == [None] * 5
    assert len(set(colleague.lease(5)) & {each["row"] for each in rows}) >= 3


def test_a_rule_for_the_class_leaves_its_rows_to_people(owner):
    project = search(owner, CONTENT, audit=False)
    before = find_some(project, TRUTH, 3)["outlook"]["found"]
    held = project.lease(5)

    ok(project.post("/rules", conditions=[{"column": "amount", "at_least": 2.5}], label="fraud"))

    assert project.lease(5) == held
    assert project.settle()["outlook"]["found"] == before
    assert {TRUTH[row - 1] for row in held} >= {"fraud"}


def test_a_rare_class_is_pointed_out_once_there_is_evidence(owner):
    content, truth = charges(3000, frauds=30)
    project = Project.create(owner, content, classes=CLASSES, audit=False)
    project.work(20, truth)
    assert project.settle()["rare_class"] is None

    for _ in range(5):
        project.work(20, truth)

    assert project.settle()["rare_class"] == "fraud"
    assert change(project, find=FRAUD)["rare_class"] is None


def test_a_files_labels_show_a_rare_class_but_not_among_many_small_or_even_ones(owner):
    def rare(content):
        return Project.create(owner, content, label_column="label").get()["rare_class"]

    many = to_csv(["size", "label"], [[at % 30, f"kind {at % 30}"] for at in range(300)])

    assert rare(charges(frauds=12, labeled=400)[0]) == "fraud"
    assert rare(animals(labeled=100)[0]) is None
    assert rare(many) is None
