"""Suggestions and rules in `auto` and in the loop."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import check_grad

from rowcall.domain.audit import Goal
from rowcall.domain.method_settings import parse_method_settings
from rowcall.domain.nouns import AskReason
from rowcall.learning.loop import Loop, LoopState
from rowcall.learning.methods.auto.label_model import LabelModel
from rowcall.learning.methods.registry import METHODS
from rowcall.learning.task import LabeledRows, Task
from tests.support.labels import guesses_of, known_labels

ROWS = 900
EVERY = np.arange(ROWS)
POINTS = np.random.default_rng(0).normal(size=(ROWS, 4))
LEARNABLE = np.digitize(POINTS[:, 0] + POINTS[:, 1], [-0.6, 0.6])
NOISE = np.random.default_rng(1).integers(3, size=ROWS)
"""No column tells these classes, so only a guess can."""


class Project:
    def __init__(self, truth, *guesses, method="auto"):
        self.truth, self.guesses, self.rows, self.state = truth, guesses, EVERY[:0], LoopState()
        self.frame = pd.DataFrame(POINTS, columns=list("abcd"))
        task = Task(METHODS[method].pool(self.frame, 0), 3, 0)
        self.loop = Loop(task, METHODS[method], parse_method_settings(method, {}))
        self.advance()

    def advance(self):
        rules = [LabeledRows(each.rows, each.labels) for each in self.guesses if each.is_rule]
        known = known_labels(self.rows, self.truth[self.rows])
        known = replace(
            known, guesses=self.guesses, ruled=LabeledRows.joined([known.ruled, *rules])
        )
        self.outcome = self.loop.advance(known, self.state, 20, Goal(second_look=False))
        self.state = self.outcome.state

    def answer(self, count):
        while len(self.rows) < count:
            self.rows = np.append(self.rows, self.outcome.ask)
            self.advance()
        return self

    def labels(self):
        return np.concatenate([each.labels for each in self.loop.score(self.outcome)])

    def accuracy(self, rows=EVERY):
        rows = np.setdiff1d(rows, self.rows)
        return (self.labels()[rows] == self.truth[rows]).mean()


def wrong_in(labels, rows):
    return np.where(np.isin(EVERY, rows), (labels + 1) % 3, labels)


def test_before_any_answer_each_row_has_its_suggestion_and_none_is_sure():
    project = Project(LEARNABLE, guesses_of(EVERY, NOISE))
    (scores,) = project.loop.score(project.outcome)
    assert (scores.labels == NOISE).all()
    assert scores.confidence.max() < 0.8
    assert project.outcome.outlook.estimated_accuracy is None


def test_rows_with_no_suggestion_and_rows_from_outside_learn_from_the_others():
    project = Project(LEARNABLE, guesses_of(EVERY[:400], LEARNABLE[:400]))
    assert project.accuracy(EVERY[400:]) > 0.9
    project.answer(20)
    outside = project.outcome.scorer(project.loop.task.pool.encoder.encode(project.frame[::-1]))
    assert (outside.argmax(axis=1) == LEARNABLE[::-1]).mean() > 0.9
    assert project.accuracy(EVERY[400:]) > Project(LEARNABLE).answer(20).accuracy(EVERY[400:])


def test_the_better_of_two_sources_wins():
    useless = guesses_of(EVERY, LEARNABLE)
    assert Project(NOISE, useless, guesses_of(EVERY, NOISE)).answer(60).accuracy() > 0.98


def test_a_useless_source_is_outgrown():
    misled = Project(LEARNABLE, guesses_of(EVERY, NOISE)).answer(100).accuracy()
    assert misled > Project(LEARNABLE).answer(100).accuracy() - 0.03


def test_a_source_that_mixes_two_classes_up_is_read_class_by_class():
    swapped = guesses_of(EVERY, np.array([0, 2, 1])[NOISE])
    assert Project(NOISE, swapped).answer(160).accuracy() > 0.9


def test_confidence_decides_between_a_guess_and_the_members():
    is_unsure = np.random.default_rng(2).random(ROWS) < 0.4
    source = guesses_of(EVERY, np.where(is_unsure, NOISE, LEARNABLE), 0.9 - 0.3 * is_unsure)
    project = Project(LEARNABLE, source).answer(100)
    assert project.accuracy(EVERY[~is_unsure]) > 0.99
    assert project.accuracy(EVERY[is_unsure]) > 0.85


def test_a_region_where_a_good_source_is_wrong_is_found():
    region = EVERY[POINTS[:, 0] + POINTS[:, 1] > 1.6]
    project = Project(LEARNABLE, guesses_of(EVERY, wrong_in(LEARNABLE, region))).answer(120)
    assert (project.labels()[region] == LEARNABLE[region]).mean() > 0.9


def test_suggestions_that_come_late_have_a_record_at_once():
    project = Project(NOISE).answer(100)
    project.guesses = [guesses_of(EVERY, LEARNABLE), guesses_of(EVERY, NOISE)]
    project.advance()
    assert project.accuracy() > 0.98


@pytest.mark.parametrize("method", ["autoasl", "sls2"])
def test_the_published_methods_ask_what_they_would_without_guesses(method):
    rule = guesses_of(EVERY[POINTS[:, 2] > 1], 0, is_rule=True)
    plain = Project(LEARNABLE, method=method).answer(60)
    told = Project(LEARNABLE, guesses_of(EVERY, NOISE), rule, method=method).answer(60)
    assert told.rows.tolist() == plain.rows.tolist()
    assert not told.labels()[np.setdiff1d(rule.rows, told.rows)].any()


def test_a_right_rule_is_checked_twice_and_then_left_alone():
    rule = guesses_of(EVERY[POINTS[:, 0] + POINTS[:, 1] > 1], 2, is_rule=True)
    project = Project(LEARNABLE, rule)
    assert project.outcome.scorer is None
    assert project.outcome.reasons[:3] == [AskReason.RECHECK] * 2 + [AskReason.START]
    assert np.isin(project.answer(80).rows, rule.rows).sum() == 2


def test_a_wrong_rule_keeps_its_rows_and_is_soon_contradicted():
    rule = guesses_of(EVERY[POINTS[:, 0] + POINTS[:, 1] > 1], 0, is_rule=True)
    project = Project(LEARNABLE, rule).answer(40)
    assert np.isin(project.rows, rule.rows).sum() >= 3
    assert project.accuracy(rule.rows) == 0
    project.guesses = [replace(rule, is_rule=False)]
    project.advance()
    assert project.answer(80).accuracy(rule.rows) > 0.9


@pytest.mark.parametrize("seed", range(5))
def test_the_label_models_gradient_is_that_of_its_scores(seed):
    rng = np.random.default_rng(seed)
    sources = [
        guesses_of(np.sort(rng.permutation(30)[:size]), rng.integers(4, size=size), confidence)
        for size, confidence in ((20, rng.random(20)), (5, np.nan), (1, 1))
    ]
    model, by_score = LabelModel.prior(sources, 4), rng.normal(size=(25, 4))
    cues = model.cues(rng.integers(35, size=25))
    gap = check_grad(
        lambda at: (model.moved(at).scores(cues) * by_score).sum(),
        lambda at: model.moved(at).gradient(cues, by_score),
        rng.normal(size=len(model.deviations)),
    )
    assert gap < 1e-4
