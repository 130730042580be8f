from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rowcall.domain.method_settings.sls2 import Sls2Settings
from rowcall.domain.nouns import AskReason
from rowcall.learning.features.pool import Pool
from rowcall.learning.methods.base import StepInput
from rowcall.learning.methods.sls2 import Sls2, self_labeling
from rowcall.learning.task import Task
from tests.support.labels import known_labels


class Project:
    """Overlapping clusters, with a person who may answer anything in any order."""

    def __init__(self, rows=600, classes=2, declared=None, gap=2.5, **settings):
        self.truth = np.arange(rows) % classes
        points = np.random.default_rng(0).normal(size=(rows, 3))
        points[np.arange(rows), self.truth] += gap
        self.frame = pd.DataFrame(points, columns=list("abc"))
        self.settings = Sls2Settings(**{"starting_labels": 30, "fit_steps": 25, **settings})
        self.task = Task(Pool(self.frame, 0), declared or classes, 0)
        self.answers, self.passed, self.imported, self.state = {}, [], 0, {}

    def answer(self, rows):
        self.answers |= {int(row): self.truth[row] for row in rows}
        return self

    def step(self, window=5):
        rows, labels = np.array(list(self.answers.items()), dtype=np.int64).reshape(-1, 2).T
        answers = known_labels(rows, labels, self.imported, np.array(self.passed, dtype=np.int64))
        candidates = np.setdiff1d(np.arange(len(self.task.pool)), [*rows, *self.passed])
        step = Sls2(self.task, self.settings).step(
            StepInput(answers, candidates, window, self.state)
        )
        self.state = step.state
        return step

    def finish(self, window=10):
        while not (step := self.step(window)).ended:
            self.answer(step.ask)
        return step

    def supports(self, step):
        return step.scorer(self.task.pool.encoder.encode(self.frame))


def started(**options):
    return Project(**options).answer(range(30))


def test_the_stream_waits_for_the_starting_labels_but_one_label_gives_a_scorer():
    project = Project()
    first = project.step()
    assert (len(first.ask), first.reason, first.scorer) == (5, AskReason.START, None)
    assert project.supports(project.answer([1]).step()).argmax(axis=1).mean() > 0.9
    assert project.answer(range(29)).step().reason == AskReason.START
    assert project.answer([29]).step().reason == AskReason.DOUBT


def test_three_classes_are_learned_and_self_labeled():
    project = started(classes=3, gap=3.5)
    step = project.finish()
    assert set(step.self_labels) == {0, 1, 2}
    assert (step.self_labels == project.truth[step.self_rows]).mean() > 0.95
    assert (project.supports(step).argmax(axis=1) == project.truth).mean() > 0.95


def test_late_answers_keep_their_place_while_the_window_refills():
    project = started()
    asked = project.step().ask.tolist()
    later = project.answer([asked[3], asked[1]]).step().ask.tolist()
    assert later[:3] == [asked[0], asked[2], asked[4]]
    assert len(set(later) - set(asked)) == 2


def test_the_budget_is_reserved_on_asking_and_a_passed_row_returns_its_share():
    project = started(budget=3)
    asked = project.step(window=20).ask
    project.passed = [asked[0]]
    later = project.step(window=20).ask
    assert len(asked) == len(later) == 3
    assert asked[0] not in later
    last = project.answer(later).step()
    assert (len(last.ask), last.ended) == (0, "The budget of answers is spent.")
    assert last.state["position"] == 600


def test_imported_labels_cost_no_budget_and_the_share_is_of_the_other_rows():
    project = Project(gap=0.5, budget=0.1).answer(range(400))
    project.imported = 400
    project.finish()
    assert len(project.answers) == 400 + 20


def test_an_answer_to_a_self_labeled_row_replaces_it_and_costs_budget():
    project = started(budget=5)
    row = project.step().self_rows[0]
    step = project.answer([row]).step()
    assert row not in step.self_rows
    assert len(step.ask) == 4


def test_an_undone_answer_is_asked_first_even_after_the_end():
    project = started(budget=4)
    project.finish()
    row, _ = project.answers.popitem()
    step = project.step()
    assert (step.ask.tolist(), step.ended) == ([row], None)


def test_undoing_every_answer_returns_to_the_start():
    project = started()
    project.step()
    project.answers.clear()
    step = project.step()
    assert (step.reason, step.scorer, len(step.self_rows)) == (AskReason.START, None, 0)


def test_what_a_person_answers_changes_the_model_and_the_later_questions():
    projects, later = [started(tau=0.99), started(tau=0.99)], []
    for label, project in enumerate(projects):
        asked = project.step(window=20).ask
        project.answers |= dict.fromkeys(asked.tolist(), label)
        later.append(project.step(window=20))
    zeros, ones = (projects[0].supports(step)[asked, 1].mean() for step in later)
    assert ones > zeros + 0.2
    assert later[0].ask.tolist() != later[1].ask.tolist()


def test_changed_answers_are_learned():
    project = started(budget=0, self_labeling=False)
    assert (project.supports(project.step()).argmax(axis=1) == project.truth).mean() > 0.9
    project.answers = {row: 1 - label for row, label in project.answers.items()}
    assert (project.supports(project.step()).argmax(axis=1) == project.truth).mean() < 0.1


def test_with_examples_of_one_class_it_asks_on_and_learns_the_second_when_it_comes():
    project = Project().answer(range(0, 60, 2))
    step = project.step(window=20)
    assert (len(step.ask), len(step.self_rows)) == (20, 0)
    assert step.report.abstention == "Every label so far is of one class."
    supports = project.supports(project.answer(step.ask).step())
    assert (supports.argmax(axis=1) == project.truth).mean() > 0.9


def test_classes_without_an_example_do_not_make_the_filter_refuse_every_row():
    assert len(started(declared=5, gap=5).finish().self_rows) > 300


def test_an_added_class_starts_the_stream_again():
    project = started(budget=5)
    before = project.finish()
    project.task = replace(project.task, class_count=3)
    project.settings = project.settings.model_copy(update={"budget": 10})
    step = project.step()
    assert project.supports(step).shape == (600, 3)
    assert len(step.self_rows) < len(before.self_rows)


def test_appended_rows_continue_the_stream_although_the_encoding_changes():
    project = started(budget=500)
    project.frame["site"] = pd.Categorical(["old"] * 300 + ["new"] * 300)
    project.task = Task(Pool(project.frame[:300], 0), 2, 0)
    before = project.finish()
    project.task = Task(Pool(project.frame, 0), 2, 0)
    step = project.step()
    assert len(step.ask) == 5
    assert step.ask.min() >= 300
    assert step.self_rows[: len(before.self_rows)].tolist() == before.self_rows.tolist()
    assert project.finish().self_rows.max() >= 300


@pytest.mark.parametrize(("reduction", "last"), [(True, 0), (False, 1)])
def test_lambda_drops_by_one_once_the_budget_is_spent_and_rows_keep_theirs(reduction, last):
    lambdas = started(budget=10, lambda_reduction=reduction).finish().state["self_lambdas"]
    assert 1 < lambdas[0] <= 1 / 0.9 + 1e-6
    assert last < lambdas[-1] <= last + 1 / 9 + 1e-6


@pytest.mark.parametrize(("prior_filter", "low", "high"), [(True, 0.4, 0.65), (False, 0.8, 1)])
def test_the_prior_filter_evens_out_the_self_labels(prior_filter, low, high):
    project = Project(rows=1200, gap=6, prior_filter=prior_filter, budget=0)
    mostly_zeros = np.flatnonzero((project.truth == 0) | (np.arange(1200) < 200))
    project.task = Task(Pool(project.frame.iloc[mostly_zeros], 0), 2, 0)
    step = project.answer(range(30)).step()
    assert low < (step.self_labels == 0).mean() < high


def test_without_self_labeling_only_doubtful_rows_are_asked():
    project = started(self_labeling=False, budget=570)
    assert len(project.finish().self_rows) == 0
    assert 30 < len(project.answers) < 300


def test_without_the_bootstrap_the_members_disagree_less():
    doubted = [
        len(started(bootstrap=bootstrap, budget=570, gap=1.5).step(window=570).ask)
        for bootstrap in (True, False)
    ]
    assert doubted[0] > doubted[1]


def test_the_authors_schedule_updates_after_every_added_row():
    project = started(rows=100, update_every=1, replay_rows=0)
    step = project.finish(window=1)
    assert step.state["updates"] == len(step.self_rows) + len(project.answers) - 30


def test_between_updates_answers_add_up_and_a_corrected_one_is_learned_once():
    project = started(update_every=50, self_labeling=False)
    asked = project.step().ask
    project.answer(asked).step()
    project.answers[asked[0]] = 1 - project.truth[asked[0]]
    state = project.step().state
    assert (state["updates"], state["unlearned"]) == (0, 5)
    assert state["latest_rows"].tolist() == [*asked[1:], asked[0]]
    assert state["latest_labels"][-1] == project.answers[asked[0]]


def test_a_round_that_finds_no_doubt_stops_early_with_the_least_sure_rows(monkeypatch):
    monkeypatch.setattr(self_labeling, "REACH", 100)
    step = started(rows=5000, gap=50).step()
    assert len(step.ask) == 5
    assert 100 < step.state["position"] < 500


@pytest.mark.parametrize("seed", range(4))
def test_whatever_people_do_no_row_is_in_two_places_and_the_budget_holds(seed):
    rng = np.random.default_rng(seed)
    project = started(rows=200, budget=25)
    for _ in range(20):
        window = int(rng.integers(1, 9))
        step = project.step(window)
        places = [*step.ask, *step.self_rows, *project.answers, *project.passed]
        assert len(places) == len(set(places))
        assert len(step.ask) <= min(window, max(30 + 25 - len(project.answers), 0))
        project.answer(rng.permutation(step.ask[1:])[:3])
        project.passed += step.ask[: rng.integers(2)].tolist()
        project.answer(np.setdiff1d(rng.integers(200, size=1), project.passed))
        del project.answers[rng.choice(list(project.answers))]
