"""Requests that come twice, or late."""

import random

import pytest

from tests.support.project import ok, refusal
from tests.support.tables import CLASSES


def send(project, kind, row, key, label=None):
    if kind == "undo":
        return project.request("DELETE", f"/answers/{row}", params={"key": key})
    if kind == "skip":
        return project.post("/skips", row=row, key=key, flag=True)
    return project.post("/answers", answers=[{"row": row, "label": label, "key": key}])


def flagged(project):
    return {case["row"] for case in project.get("/review")["flagged"]["items"]}


def test_a_key_is_spent_even_by_an_undo_that_did_nothing(project):
    ok(send(project, "undo", 1, "k"))
    project.answer({1: "dog"})

    ok(send(project, "undo", 1, "k"))

    assert project.label_of(1) == ("dog", "human")


def test_a_key_belongs_to_one_user_and_outlasts_a_refusal(server, project):
    ok(send(project.join(server, "second"), "undo", 1, "k"))
    assert "no row" in refusal(send(project, "skip", 301, "k"), 422)
    assert "key" in refusal(send(project, "undo", 1, "\0"), 422)

    ok(send(project, "skip", 1, "k"))

    assert flagged(project) == {1}


@pytest.mark.parametrize("seed", range(3))
def test_late_duplicates_of_any_actions_change_nothing(project, seed):
    rng, rows = random.Random(seed), project.lease(3)
    sent, answered, skipped = [], {}, set()
    for number in range(40):
        kind, row = rng.choice(["answer", "undo", "undo", "skip"]), rng.choice(rows)
        sent.append((kind, row, f"k{number}", label := rng.choice(CLASSES)))
        if kind == "answer":
            answered[row] = label
        elif kind == "skip":
            skipped.add(row)
        elif answered.pop(row, None) is None:
            skipped.discard(row)

        for action in (sent[-1], *rng.choices(sent, k=2)):
            ok(send(project, *action))

        assert {item["row"]: item["label"] for item in project.labels(source="human")} == answered
        assert flagged(project) == skipped
