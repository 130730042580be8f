"""The ranker of a search, on small tables with an annotator who knows the truth."""

import pickle

import numpy as np
import pandas as pd
import pytest

from rowcall.domain.method_settings.auto import AutoSettings
from rowcall.domain.nouns import AskReason, Source
from rowcall.learning.arrays import no_rows
from rowcall.learning.features.names import NamedClass
from rowcall.learning.labeler import Labeler, StepRequest
from rowcall.learning.methods.registry import FINDER
from rowcall.learning.task import KnownLabels, LabeledRows, Task
from tests.support.labels import guesses_of


class Search:
    """For class 1."""

    def __init__(self, frame, truth, classes=(), guesses=(), file=None):
        self.frame, self.truth, self.guesses = pd.DataFrame(frame), truth, guesses
        self.task = Task(FINDER.pool(self.frame, 0, classes), truth.max() + 1, 0, sought=1)
        self.labeler = Labeler(self.task, FINDER, AutoSettings())
        self.file, self.said = file or LabeledRows(), truth.copy()
        self.rows, self.state, self.distrusted = no_rows(), {}, no_rows()

    @property
    def known(self):
        file = {Source.IMPORTED: self.file[~np.isin(self.file.rows, self.rows)]}
        return KnownLabels(LabeledRows(self.rows, self.said[self.rows]), file, guesses=self.guesses)

    def step(self):
        may_ask = np.ones(len(self.truth), dtype=bool)
        step = self.labeler.step(StepRequest(self.known, self.state, 20, may_ask, self.distrusted))
        self.state = step.state
        return step

    def recall_after(self, answers):
        while len(self.rows) < answers:
            self.rows = np.append(self.rows, self.step().ask)
        assert len(set(self.rows)) == len(self.rows)
        return (self.truth[self.rows] == 1).sum() / (self.truth == 1).sum()

    def probabilities(self):
        return self.step().scorer(self.task.pool.features(np.arange(len(self.truth))))


def numbers(size=3_000, shifts=(3,)):
    """One row in fifty is of the class, in a cluster for each shift."""
    points, truth = np.random.default_rng(0).normal(size=(size, 6)), np.zeros(size, dtype=np.int64)
    truth[-size // 50 :] = 1
    points[truth == 1, :3] += np.resize(shifts, truth.sum())[:, None]
    return points, truth


def texts(truth, filler=20):
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("abcdefghij"), (300, 6))]
    endings = np.where(truth == 1, " stolen card", "")
    return pd.DataFrame({"text": [" ".join(rng.choice(words, filler)) + end for end in endings]})


def test_it_finds_every_cluster_of_a_class_from_no_labels():
    assert Search(*numbers(shifts=(3, -3, 3))).recall_after(200) >= 0.95


def test_a_first_answer_of_yes_leads_to_more():
    search = Search(*numbers())
    search.rows = np.array([2_999])
    step = search.step()
    assert step.reason == AskReason.SEARCH
    assert search.truth[step.ask].sum() >= 8


def test_wrong_answers_and_repeated_rows_do_not_lose_the_class():
    points, truth = numbers(1_500)
    search = Search(np.tile(points, (2, 1)), np.tile(truth, 2))
    search.said ^= np.random.default_rng(1).random(3_000) < 0.05
    assert search.recall_after(240) >= 0.9


def test_a_description_leads_the_first_queue_even_to_the_end_of_a_long_text():
    truth = numbers(500)[1]
    classes = [NamedClass("exclude"), NamedClass("include", "About a stolen card.")]
    step = Search(texts(truth, filler=200), truth, classes).step()
    assert truth[step.ask].sum() == truth.sum()
    assert step.report.text_reading


def test_answers_overrule_a_wrong_description():
    truth = numbers(500)[1]
    frame = texts(truth)
    search = Search(frame, truth, [NamedClass("no"), NamedClass("yes", frame.text[0])])
    search.rows = np.array([0, 499, 498])
    assert search.recall_after(40) == 1


def test_text_and_numbers_both_count():
    points, truth = numbers(1_000)
    by_text = truth * (np.arange(1_000) % 2)
    points[by_text == 1, :3] -= 3
    search = Search(texts(by_text).join(pd.DataFrame(points).add_prefix("x")), truth)
    search.rows = np.arange(960, 988)
    assert search.recall_after(100) >= 0.95


@pytest.mark.parametrize("is_rule", [True, False])
def test_guesses_come_first_until_answers_refute_them(is_rule):
    search = Search(*numbers(), guesses=[guesses_of(range(600), 1, is_rule=is_rule)])
    assert (search.step().ask < 600).all()
    assert search.recall_after(240) >= 0.9


def test_a_large_table_does_not_lose_the_rows_that_a_file_puts_in_the_class():
    rows = np.arange(20) * 1_000
    search = Search(*numbers(40_000), file=LabeledRows(rows, np.ones(20, dtype=np.int64)))
    assert set(search.step().ask) == set(rows)


def test_a_file_is_checked_for_the_rows_that_it_misses():
    points, truth = numbers()
    labels = truth.copy()
    labels[-10:], labels[:10] = 0, 1
    search = Search(points, truth, file=LabeledRows(np.arange(3_000), labels))
    assert labels[search.step().ask].all()
    assert search.recall_after(100) >= 0.95


def test_held_out_probabilities_expose_slips_and_distrusted_answers_teach_nothing():
    search = Search(*numbers())
    search.rows = np.arange(2_700, 3_000)
    search.said[[2_700, 2_999]] = 1, 0
    held_out = FINDER.cross_validate(search.task, search.known)(np.array([2_700, 2_999]))
    assert held_out[0, 1] < 0.1 < 0.5 < held_out[1, 1]
    search.distrusted = np.array([2_700])
    before = search.probabilities()
    search.said[2_700] = 0
    assert np.array_equal(search.probabilities(), before)


def test_the_scorer_labels_all_classes_ranks_without_ties_and_stands_alone():
    points, truth = numbers()
    truth[(truth == 0) & (points[:, 5] > 0)] = 2
    search = Search(points, truth)
    search.rows = np.append(np.arange(100), np.arange(2_970, 3_000))
    step, probabilities = search.step(), search.probabilities()
    labels = search.labeler.predict(step, np.arange(3_000))[0]
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert (labels == truth).mean() > 0.9
    assert np.array_equal(labels == 1, probabilities[:, 1] > 0.5)
    assert len(set(probabilities[truth == 1, 1])) == 60
    assert np.array_equal(search.step().ask, step.ask)
    outside = search.task.pool.encoder.encode(search.frame[-60:])
    assert np.median(pickle.loads(pickle.dumps(step.scorer))(outside)[:, 1]) > 0.5


@pytest.mark.parametrize("answered", [[0], [1], [0, 1], [0, 1, 2]])
def test_a_tiny_table_of_equal_rows_has_a_scorer(answered):
    search = Search({"x": [1.0] * 3, "text": ["same words"] * 3}, np.array([0, 1, 0]))
    search.rows = np.array(answered)
    assert len(search.step().ask) == 3 - len(answered)
    assert np.isfinite(search.probabilities()).all()


def test_a_large_table_is_searched_beyond_its_shortlist():
    points, truth = np.random.default_rng(0).normal(size=(60_000, 4)), np.arange(60_000) >= 59_940
    search = Search(points + 6 * truth[:, None], truth.astype(np.int64))
    search.rows = np.append(np.arange(20), np.arange(59_990, 60_000))
    assert search.recall_after(90) >= 0.9
