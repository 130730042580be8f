"""A table goes all the way through the web process and the worker."""

import pytest

from rowcall.domain.method_settings import PROJECT_METHODS
from tests.support.project import Project, ok
from tests.support.tables import CLASSES, animals


@pytest.mark.parametrize("method", PROJECT_METHODS)
def test_answers_lead_to_labels_for_every_row(owner, method):
    content, truth = animals(600)
    project = Project.create(owner, content, classes=CLASSES, method=method, audit=False)
    assert {item["source"] for item in project.labels()} == {None}

    answers = [row for _ in range(7) for row in project.work(20, truth)]

    asked = set(answers)
    assert len(asked) > 100
    assert len(answers) - len(asked) <= (method == "auto")  # A second look for 100 answers.
    assert project.accuracy(truth) > 0.93
    assert project.get()["human_labels"] == len(asked)
    assert {item["row"] for item in project.labels(source="human")} == asked
    if method != "auto":
        assert project.labels(source="self_labeled")
    exported = project.export()
    assert [row["tag"] for row in exported] == [f"A-{n:05}" for n in range(600)]
    assert [row["rowcall_label"] for row in exported] == [i["label"] for i in project.labels()]
    assert project.get("/overview")["sources"]["human"] == len(asked)
    assert project.get("/rounds")[0]["human_labels"] == len(asked)


def test_a_persons_answers_change_the_models_labels(owner):
    content, truth = animals()
    swapped = [{"cat": "fox", "fox": "cat"}.get(label, label) for label in truth]
    project = Project.create(owner, content, classes=CLASSES, audit=False)
    asked = project.work(20, truth) + project.work(20, truth)
    assert project.accuracy(truth) > 0.9

    project.answer({row: swapped[row - 1] for row in asked})

    assert project.accuracy(swapped) > 0.9


def test_labels_in_the_file_are_kept_and_learned_from(owner):
    content, truth = animals(labeled=60)
    project = Project.create(owner, content, label_column="label", id_column="tag", audit=False)

    assert project.get()["classes"] == CLASSES
    assert project.get()["human_labels"] == 0
    assert project.labels()[0] == {
        "row": 1, "id": "A-00000", "label": truth[0], "source": "imported", "confidence": 1,
    }  # fmt: skip
    assert len(project.labels(source="imported")) == 60
    assert project.accuracy(truth) > 0.9
    leased = ok(project.post("/queue", count=20)).json()["rows"]
    assert all(item["row"] > 60 and item["id"] == item["cells"]["tag"] for item in leased)


def test_a_project_finishes_when_no_row_is_left(owner):
    content, truth = animals(12)
    project = Project.create(owner, content, classes=CLASSES, audit=False)

    assert len(project.work(50, truth)) == 12

    assert project.settle()["state"] == "finished"
    assert ok(project.post("/queue", count=1)).json() == {
        "as_of": project.get()["as_of"],
        "rows": [],
        "reason": "No row is left to ask about.",
    }


def test_a_large_table_is_scored_in_the_slow_lane(owner):
    content, truth = animals(25_000, labeled=100)
    project = Project.create(owner, content, label_column="label", audit=False)

    project.work(20, truth)

    assert project.accuracy(truth) > 0.9
    assert [row["tag"] for row in project.export()] == [f"A-{n:05}" for n in range(25_000)]
