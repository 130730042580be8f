"""AutoASL from round to round."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rowcall.domain.method_settings.autoasl import AutoAslSettings
from rowcall.domain.nouns import AskReason
from rowcall.learning.features.pool import Pool
from rowcall.learning.methods.autoasl import AutoAsl, candidates
from rowcall.learning.methods.autoasl.progress import Progress
from rowcall.learning.methods.base import StepInput
from rowcall.learning.models.training import margins
from rowcall.learning.task import Task
from tests.support.labels import known_labels

SIZE = 400
TRUTH = np.arange(SIZE) % 2
NOISE = np.random.default_rng(5).integers(2, size=SIZE)


@pytest.fixture(autouse=True)
def no_weights(monkeypatch, tmp_path):
    monkeypatch.setenv("ROWCALL_TABPFN_CHECKPOINT", str(tmp_path / "none"))


def two_clusters():
    points = np.random.default_rng(0).normal(size=(SIZE, 2)) + 2.2 * TRUTH[:, None]
    return pd.DataFrame(points)


def nearer_centre(rows):
    """The clusters overlap, so this is the best label that any model could give."""
    return two_clusters().sum(axis=1).to_numpy()[rows] > 2.2


class Project:
    """Keeps only answers and saved state, so every round is also a restart."""

    def __init__(self, start=25, truth=TRUTH, frame=None, classes=2, imported=0, **settings):
        self.task = Task(Pool(two_clusters() if frame is None else frame, 0), classes, 0)
        self.settings, self.truth, self.imported = AutoAslSettings(**settings), truth, imported
        self.answers, self.state = {}, {}
        self.answer(range(start))

    def answer(self, rows, labels=None):
        for place, row in enumerate(rows):
            self.answers[row] = self.truth[row] if labels is None else labels[place]
        rows = np.array(list(self.answers), dtype=np.int64)
        answers = known_labels(rows, np.array(list(self.answers.values()), np.int64), self.imported)
        inputs = StepInput(answers, np.setdiff1d(np.arange(SIZE), rows), 10, self.state)
        self.step = AutoAsl(self.task, self.settings).step(inputs)
        self.state = self.step.state
        self.progress = Progress.load(self.state)
        return self.step

    def probabilities(self):
        return self.step.scorer(self.task.pool.features(np.arange(SIZE)))


@pytest.mark.parametrize("broken", [1, len(candidates.CANDIDATES)])
@pytest.mark.parametrize("error", [ValueError, np.linalg.LinAlgError, ZeroDivisionError])
def test_a_candidate_that_raises_is_named_and_does_not_vote(monkeypatch, error, broken):
    def build(*_):
        raise error

    usual = candidates.CANDIDATES
    failing = [replace(each, build=build) for each in usual[:broken]]
    monkeypatch.setattr(candidates, "CANDIDATES", (*failing, *usual[broken:]))
    # Naming the larger class for every row would pass this tau.
    report = Project(tau=0.3, autogluon_seconds=0).step.report

    assert [(each.score, each.selected) for each in report.models[:broken]] == [
        (None, False)
    ] * broken
    assert all(each.selected for each in report.models[broken:])
    assert all(f"{each.name} failed ({error.__name__})" in report.summary for each in failing)
    assert "nan" not in (report.abstention or "")


def test_it_asks_for_covering_rows_and_scores_from_the_first_label():
    project = Project(start=0, classes=3)
    first = project.step
    assert (first.scorer, first.reason, len(first.ask)) == (None, AskReason.START, 10)
    second = project.answer(first.ask[:1], [1])
    assert second.ask[:9].tolist() == first.ask[1:].tolist()
    assert project.probabilities().shape == (SIZE, 3)
    assert (project.probabilities().argmax(axis=1) == 1).all()


def test_with_one_class_it_keeps_looking_and_labels_nothing_itself():
    step = Project(start=30, truth=np.zeros(SIZE, dtype=int)).step
    assert (len(step.ask), len(step.self_rows)) == (10, 0)
    assert "second class" in step.report.summary


def test_the_first_iteration_follows_the_starting_labels():
    project = Project(classes=3)
    step, sets = project.step, project.step.report.sets
    assert np.bincount(step.self_labels).tolist() == [8, 7]  # 13 and 12 of 25, times 15
    assert (step.self_labels == nearer_centre(step.self_rows)).all()
    assert sets["confident"] + sets["uncertain"] + sets["disagreement"] == SIZE - 25
    assert (sets["agreement"], sets["oracle"]) == (15, 5)
    assert all(model.selected == (model.score > 0.75) for model in step.report.models)
    assert step.ask[:5].tolist() == project.progress.oracle.tolist()
    others = np.setdiff1d(np.arange(25, SIZE), step.ask)
    doubt = margins(project.probabilities())
    assert doubt[step.ask[5:]].max() <= doubt[others].min()


def test_it_iterates_once_for_every_five_answers_to_any_rows():
    project = Project()
    assert len(project.answer(range(25, 29)).self_rows) <= 15
    assert project.progress.iteration == 1
    project.answer([29])
    assert project.progress.iteration == 2
    step = project.answer(range(30, 45))
    assert project.progress.iteration == 5
    assert len(set(step.self_rows)) == len(step.self_rows) > 65


def test_the_disagreement_set_leaves_the_pool_until_the_labels_have_doubled():
    project = Project()
    set_aside = project.progress.set_aside
    step = project.answer(range(25, 49))
    assert project.progress.selected_on == 25
    assert not np.isin(step.self_rows, set_aside).any()
    assert np.isin(step.ask, set_aside).any()
    project.answer([49])
    assert project.progress.selected_on == 50
    assert not np.isin(set_aside, project.progress.set_aside).all()


def test_a_persons_answer_changes_the_next_iteration():
    honest, contrary = Project(), Project()
    asked = honest.step.ask[:5]
    honest.answer(asked, [0] * 5)
    contrary.answer(asked, [1] * 5)
    assert honest.progress.iteration == contrary.progress.iteration == 2
    assert (honest.probabilities()[asked, 1] < 0.5).all()
    assert (contrary.probabilities()[asked, 1] > 0.5).all()
    assert set(honest.progress.oracle) != set(contrary.progress.oracle)


def test_an_answer_replaces_a_self_label():
    project = Project()
    row, label = project.step.self_rows[0], project.step.self_labels[0]
    step = project.answer([row], [1 - label])
    assert row not in step.self_rows
    assert len(step.self_rows) == 14
    assert project.probabilities()[row].argmax() == 1 - label


def test_changed_answers_withdraw_the_self_labels_that_rested_on_them():
    project = Project()
    step = project.answer(range(25), 1 - TRUTH[:25])
    assert len(step.self_rows) == 15
    assert (step.self_labels == 1 - nearer_centre(step.self_rows)).all()


def test_undoing_a_starting_label_goes_back_to_the_start():
    project = Project()
    del project.answers[24]
    step = project.answer([])
    assert (step.reason, len(step.self_rows)) == (AskReason.START, 0)


def test_abstaining_stops_self_labels_but_not_questions_and_it_selects_again():
    project = Project(truth=np.append(NOISE[:25], TRUTH[25:]))
    step = project.step
    assert "No model is right on more than 75%" in step.report.abstention
    assert (len(step.self_rows), len(step.ask), step.ended) == (0, 10, None)
    step = project.answer(range(25, 125))
    assert step.report.abstention is None
    assert len(step.self_rows) > 0


def test_strict_asks_only_for_the_oracle_set_and_ends_after_its_iterations():
    project = Project(strict=True, iterations=3, rho=0.9)
    assert project.step.report.sets["uncertain"] >= len(project.step.ask) > 0
    waiting = project.step.ask
    assert project.answer([]).ask.tolist() == waiting.tolist()
    assert project.progress.iteration == 1
    while len(project.step.ask):
        assert project.step.ended is None
        project.answer(project.step.ask)
    assert (project.progress.iteration, project.progress.selected_on) == (3, 25)
    assert len(project.step.self_rows) == 45
    assert "last iteration" in project.step.ended


def test_strict_does_not_fill_an_empty_oracle_set():
    step = Project(strict=True, rho=0.5).step
    assert (len(step.ask), len(step.self_rows)) == (0, 75)


@pytest.mark.parametrize(
    ("case", "reason"), [({"truth": NOISE}, "No model"), ({"sigma": 0.9999999}, "has no row")]
)
def test_strict_ends_when_it_abstains(case, reason):
    step = Project(strict=True, **case).step
    assert reason in step.ended
    assert (len(step.ask), len(step.self_rows)) == (0, 0)


@pytest.mark.parametrize(
    ("budget", "imported", "total"), [(0, 0, 25), (7, 0, 32), (0.02, 0, 32), (0.01, 100, 103)]
)
def test_the_queue_stops_at_the_budget(budget, imported, total):
    project = Project(start=imported, imported=imported, budget=budget)
    while len(project.step.ask):
        project.answer(project.step.ask)
    assert len(project.answers) == total
    assert "budget" in project.step.ended


@pytest.mark.parametrize(
    "case",
    [
        {"frame": pd.DataFrame(index=range(SIZE))},
        {"frame": pd.DataFrame({"flag": np.arange(SIZE) // 2 % 2 * 1.0})},
        {"truth": np.arange(SIZE) % 200, "classes": 200},
        {"start": 2, "starting_labels": 2},
    ],
)
def test_labels_that_teach_nothing_still_give_a_queue_and_probabilities(case):
    project = Project(**case)
    assert len(project.step.ask) == 10
    assert project.step.report.abstention
    assert project.probabilities().sum(axis=1) == pytest.approx(1, abs=1e-5)
