import random

from tests.support.project import Project, ok, refusal
from tests.support.tables import CLASSES, animals


def test_a_bad_answer_refuses_the_whole_request(project):
    good = {"row": 1, "label": "cat"}

    unknown = project.post("/answers", answers=[good, {"row": 2, "label": "owl"}])
    outside = project.post("/answers", answers=[good, {"row": 301, "label": "cat"}])

    assert refusal(unknown, 422) == '"owl" is not a class. The classes are "cat", "dog", "fox".'
    assert refusal(outside, 422) == "There is no row 301. Rows go from 1 to 300."
    assert project.get()["human_labels"] == 0


def test_repeating_a_request_changes_nothing(project):
    assert project.answer({1: "cat", 2: " DOG "}) == 2
    settled = project.settle()

    assert project.answer({1: "cat", 2: "dog"}) == 0

    assert project.get() == settled


def test_a_used_key_is_ignored_even_after_an_undo(project):
    answer = {"row": 5, "label": "cat", "key": "k1"}
    ok(project.post("/answers", answers=[answer]))
    ok(project.request("DELETE", "/answers/5"))

    assert ok(project.post("/answers", answers=[answer])).json() == {"stored": 0}
    assert project.get()["human_labels"] == 0


def test_undo_hands_the_row_back_first(project):
    first, second = project.lease(2)
    project.answer({first: "cat"})

    ok(project.request("DELETE", f"/answers/{first}"))

    assert project.lease(2) == [first, second]


def test_undo_brings_back_the_files_label(owner):
    content, truth = animals(labeled=30)
    project = Project.create(owner, content, label_column="label", audit=False)
    other = next(name for name in CLASSES if name != truth[0])

    project.answer({1: other})
    assert project.label_of(1) == (other, "human")
    ok(project.request("DELETE", "/answers/1"))

    assert project.label_of(1) == (truth[0], "imported")


def test_one_persons_answer_does_not_erase_anothers(server, project):
    colleague = project.join(server, "second")
    project.answer({1: "cat"})
    colleague.answer({1: "dog"})

    ok(project.request("DELETE", "/answers/1"))

    assert project.label_of(1) == ("dog", "human")


def test_any_run_of_answers_and_undos_leaves_the_last_word(project):
    rng, expected = random.Random(1), {}
    for _ in range(60):
        if rng.random() < 0.3:
            row = rng.randint(1, 12)
            ok(project.request("DELETE", f"/answers/{row}"))
            expected.pop(row, None)
        else:
            batch = [(rng.randint(1, 12), rng.choice(CLASSES)) for _ in range(rng.randint(1, 4))]
            ok(project.post("/answers", answers=[{"row": r, "label": c} for r, c in batch]))
            expected.update(batch)
        assert {item["row"]: item["label"] for item in project.labels(source="human")} == expected
