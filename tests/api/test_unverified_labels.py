"""Only a person's answer, given with all of today's classes, is taken as true."""

import numpy as np
import pytest

from tests.support.project import Project, ok
from tests.support.tables import CLASSES, animals, to_csv


def labeled(owner, rows, wrong, **settings):
    content, truth = animals(rows, labeled=rows, wrong=wrong, spread=0.4)
    return Project.create(owner, content, label_column="label", **settings), truth


@pytest.mark.parametrize("method", ["auto", "sls2"])
def test_a_file_that_is_half_wrong_is_certified_only_once_it_is_mended(owner, method):
    project, truth = labeled(owner, 200, wrong=100, method=method)
    assert project.get()["certificate"] is None
    assert {item["source"] for item in project.labels()} == {"imported"}
    assert project.accuracy(truth) == 0.5

    project.certify(truth)

    assert project.accuracy(truth) >= project.get("/certificate")["accuracy_at_least"] >= 0.95


def test_doubted_labels_come_first_and_blind_and_the_others_stay(owner):
    project, truth = labeled(owner, 1_000, wrong=80, show_guess=True)
    first = ok(project.post("/queue", count=20)).json()["rows"]
    assert max(item["row"] for item in first) <= 80
    assert {(item["cells"]["label"], item["guess"]) for item in first} == {("", None)}

    asked = project.certify(truth)

    certificate = project.get("/certificate")
    assert len(asked) < 250
    assert project.accuracy(truth) >= certificate["accuracy_at_least"] >= 0.95
    kept = project.labels(source="imported")
    assert len(kept) == certificate["unverified_rows"] == 1_000 - len(set(asked))


def test_exported_probabilities_are_from_models_that_have_not_seen_the_rows_label(owner):
    rng = np.random.default_rng(0)
    noise = [[*rng.normal(size=4), rng.choice(CLASSES)] for _ in range(300)]
    project = Project.create(owner, to_csv([*"abcd", "label"], noise), label_column="label")

    own = [float(row[f"rowcall_p_{row['label']}"]) for row in project.export(probabilities=True)]

    assert np.mean(own) == pytest.approx(1 / 3, abs=0.05)


@pytest.mark.parametrize("by_ruling", [False, True])
def test_a_new_class_reopens_the_rows_that_were_labeled_without_it(owner, by_ruling):
    content, truth = animals(60, spread=0.4)
    project = Project.create(owner, content, classes=CLASSES[:2])
    forced = {row: label.replace("fox", "dog") for row, label in enumerate(truth, 1)}
    if by_ruling:
        for row, label in forced.items():
            ok(project.request("PUT", f"/rows/{row}/ruling", json={"label": label}))
    else:
        project.answer(forced)
    assert project.settle()["certificate"]["accuracy_at_least"] == 1

    ok(project.post("/classes", name="fox"))

    status = project.settle()
    assert (status["certificate"], status["human_labels"]) == (None, 60)
    assert [item["label"] for item in project.labels()] == list(forced.values())
    project.certify(truth)
    assert project.accuracy(truth) >= project.get("/certificate")["accuracy_at_least"] >= 0.95


def test_taking_a_new_class_back_gives_the_earlier_answers_their_standing_back(owner):
    content, truth = animals(40)
    project = Project.create(owner, content, classes=CLASSES)
    project.answer(dict(enumerate(truth, 1)))
    added = ok(project.post("/classes", name="typo")).json()
    assert project.settle()["certificate"] is None

    ok(project.request("PATCH", f"/classes/{added['id']}", json={"retired": True}))

    assert project.settle()["certificate"]["accuracy_at_least"] == 1


@pytest.mark.parametrize(
    "change",
    [{"columns": {"leak": {"included": False}}}, {"method": "sls2"}],
    ids=["column", "method"],
)
def test_another_model_ends_the_audit_and_labels_the_rows_anew(owner, change):
    rng = np.random.default_rng(0)
    truth = rng.choice(CLASSES, 600).tolist()
    table = to_csv(["leak", "noise"], [[label, rng.normal()] for label in truth])
    project = Project.create(owner, table, classes=CLASSES, audit=False)
    project.work(20, truth), project.work(20, truth)
    ok(project.post("/audit"))
    project.work(10, truth)
    assert project.settle()["outlook"]["audited_rows"] == 10
    frozen = project.labels()
    ok(project.request("PATCH", json={"columns": {"leak": {"pinned": True}}}))
    assert project.settle()["outlook"]["audited_rows"] == 10

    ok(project.request("PATCH", json=change))

    assert project.settle()["outlook"]["audited_rows"] == 0
    assert project.labels() != frozen
    assert "method" in change or project.accuracy(truth) < 0.6


def test_merging_a_new_class_leaves_the_earlier_answers_open_until_they_are_given_again(owner):
    content, truth = animals(60)
    project = Project.create(owner, content, classes=CLASSES[:2])
    forced = {row: label.replace("fox", "cat") for row, label in enumerate(truth, 1)}
    project.answer(forced)
    fox, dog = ok(project.post("/classes", name="fox")).json(), project.get("/classes")[1]

    ok(project.post(f"/classes/{fox['id']}/merge", into=dog["id"]))

    assert project.settle()["certificate"] is None
    assert project.answer(forced) == 60
    assert project.settle()["certificate"]["model_labeled_rows"] == 0
