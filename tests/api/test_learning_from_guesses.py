"""What the worker makes of suggestions and rules."""

import random

import numpy as np

from tests.support.project import Project, ok
from tests.support.suggesting import suggest
from tests.support.tables import CLASSES, animals, payments, to_csv


def guessed_only(rows=600, seed=0):
    """No column but `guess` tells the class, and that is wrong on every hundredth row."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(["yes", "no"], rows).tolist()
    other = {"yes": "no", "no": "yes"}
    guessed = [other[each] if row % 100 == 99 else each for row, each in enumerate(truth)]
    lines = zip(rng.normal(size=rows).round(3).tolist(), guessed, strict=True)
    return to_csv(["x", "guess"], lines), truth, guessed


def shown(project):
    project.settle()
    return [item["label"] for item in project.labels()]


def test_a_column_labels_the_table_before_any_answer_and_is_certified_for_few(owner):
    content, truth, guessed = guessed_only()
    project = Project.create(owner, content, suggestion_column="guess", target_accuracy=0.95)
    assert shown(project) == guessed
    assert {item["source"] for item in project.labels()} == {"predicted"}
    assert len(project.certify(truth)) < 250
    assert project.accuracy(truth) >= project.get("/certificate")["accuracy_at_least"]

    certified, certificate = shown(project), project.get("/certificate")
    ok(suggest(project, "late", dict.fromkeys(range(1, 601), "no")))
    assert (shown(project), project.get("/certificate")) == (certified, certificate)

    content, _, guessed = guessed_only(100, seed=1)
    project.append(content)
    assert shown(project) == certified + guessed


def test_sent_guesses_teach_the_other_rows_and_predictions_until_they_are_removed(owner):
    content, truth = animals(300)
    project = Project.create(owner, content, classes=CLASSES)
    source = ok(suggest(project, "old model", dict(enumerate(truth[:100], 1)))).json()
    assert project.accuracy(truth) > 0.9
    predicted = ok(project.post("/predict", rows=[project.get("/rows/200")["cells"]])).json()
    assert predicted["items"][0]["label"] == shown(project)[199]
    ok(project.request("DELETE", f"/suggestions/{source['id']}"))
    assert not any(shown(project))


def test_answering_the_queue_exposes_a_wrong_rule_and_leaves_a_right_one(owner):
    content, truth, paid = payments()
    project = Project.create(owner, content, classes=sorted(set(truth)), target_accuracy=0.95)
    for payee, label in (("Stripe Fee", "Fees"), ("Corner Cafe", "Travel")):
        ok(project.post("/rules", conditions=[{"column": "payee", "equals": payee}], label=label))
    asked = project.work(20, truth) + project.work(20, truth)
    project.settle()
    assert [each["suspended"] for each in project.get("/rules")] == [False, True]
    assert 2 <= sum(paid[row - 1] == "Stripe Fee" for row in asked[:20]) <= 3
    project.certify(truth)
    assert project.accuracy(truth) >= project.get("/certificate")["accuracy_at_least"]


def test_no_run_of_rules_and_suggestions_leaves_a_false_certificate_standing(owner):
    content, truth, paid = payments()
    rng, classes = random.Random(0), sorted(set(truth))
    project = Project.create(owner, content, classes=classes, target_accuracy=0.9)
    project.certify(truth)
    outcomes = set()
    for _ in range(8):
        before, rules = shown(project), project.get("/rules")
        was_certified = project.get()["certificate"]
        ok(suggest(project, "model", {row: rng.choice(classes) for row in range(1, len(truth))}))
        if rules and rng.random() < 0.4:
            ok(project.request("DELETE", f"/rules/{rng.choice(rules)['id']}"))
        else:
            row = rng.randrange(len(paid))
            label = rng.choice([truth[row], rng.choice(classes)])
            condition = {"column": "payee", "equals": paid[row]}
            ok(project.post("/rules", conditions=[condition], label=label))
        stands = project.settle()["certificate"] == was_certified
        assert not stands or shown(project) == before
        outcomes.add(stands)
        project.certify(truth)
        assert project.accuracy(truth) >= project.get("/certificate")["accuracy_at_least"]
    assert outcomes == {True, False}
