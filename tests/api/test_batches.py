import pytest

from tests.support.project import Project, ok, refusal
from tests.support.tables import CLASSES, animals, other_than, to_csv

CONTENT, TRUTH = animals(600, spread=0.4)


@pytest.fixture
def certified(owner):
    project = Project.create(owner, CONTENT, classes=CLASSES, target_accuracy=0.9)
    project.certify(TRUTH)
    return project


def standing(project):
    listed = project.get("/certificates")
    return [(each["first_row"], each["last_row"]) for each in listed if each["stands"]]


def test_an_append_leaves_the_certified_rows_alone_and_gets_its_own_certificate(certified):
    labels, (first,) = certified.labels(), certified.get("/certificates")
    more, truth = animals(400, spread=0.4, seed=1)

    status = certified.append(more)

    assert (status["certificate"], status["withdrawn"]) == (None, None)
    assert "for all of its rows" in refusal(certified.request("GET", "/certificate"), 409)
    assert min(certified.certify(TRUTH + truth)) > 600
    assert certified.labels()[:600] == labels
    assert certified.get("/certificates")[0] == first
    assert standing(certified) == [(1, 600), (601, 1_000)]
    whole = certified.get()["certificate"]
    assert (whole["first_row"], whole["last_row"], whole["rows"]) == (1, 1_000, 1_000)
    assert certified.accuracy(TRUTH + truth) >= whole["accuracy_at_least"] > 0.89


def test_one_appended_row_costs_one_answer(certified):
    truth = [*TRUTH]
    for seed in (1, 2):
        more, (label,) = animals(1, seed=seed)
        certified.append(more)
        truth.append(label)
        assert certified.certify(truth) == [len(truth)]
    assert standing(certified) == [(1, 600), (601, 601), (602, 602)]


def test_a_correction_issues_a_new_certificate_and_the_old_one_stays_listed(certified):
    (old,), row = certified.get("/certificates"), certified.labels(source="predicted")[0]["row"]

    certified.answer({row: other_than(TRUTH[row - 1])})

    assert certified.settle()["state"] == "certified"
    replaced, new = certified.get("/certificates")
    assert replaced | {"stands": True, "withdrawn": None, "withdrawn_at": None} == old
    assert (replaced["stands"], new["stands"]) == (False, True)
    assert new["model_labeled_rows"] == old["model_labeled_rows"] - 1
    assert certified.lease(5) == []


def test_imported_labels_withdraw_only_the_certificate_whose_labels_they_change(certified):
    def send(row, label):
        file = {"file": ("labels.csv", to_csv(["row", "label"], [[row, label]]))}
        form = {"id_column": "row", "label_column": "label"}
        ok(certified.request("POST", "/labels", data=form, files=file))
        return certified.settle()

    more, truth = animals(1, seed=1)
    certified.append(more)
    certified.certify(TRUTH + truth)
    item = certified.labels(source="predicted")[0]
    assert send(item["row"], item["label"])["state"] == "certified"

    status = send(item["row"], other_than(item["label"]))

    assert (status["certificate"], standing(certified)) == (None, [(601, 601)])
    assert status["withdrawn"] == "Imported labels changed some of its rows."
    certified.certify(TRUTH + truth)
    assert (standing(certified), certified.get()["withdrawn"]) == ([(601, 601), (1, 600)], None)


def test_a_change_of_model_leaves_a_certificate_and_its_labels(certified):
    labels, certificate = certified.labels(), certified.get("/certificate")
    ok(certified.request("PATCH", json={"columns": {"weight": {"included": False}}}))
    assert certified.settle()["certificate"] == certificate
    assert certified.labels() == labels
