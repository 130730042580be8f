import numpy as np
import pandas as pd
import pytest

from rowcall.learning.annotators.checking import check_answers
from rowcall.learning.annotators.consensus import Votes, combine
from rowcall.learning.arrays import no_rows
from rowcall.learning.features.pool import Pool
from rowcall.learning.task import Task
from tests.support.labels import known_labels

NO_VOTES = Votes(no_rows(), no_rows(), no_rows())


def crowd(seed, accuracies, rows=300, classes=3):
    rng = np.random.default_rng(seed)
    truth = rng.integers(classes, size=rows)
    slips = rng.integers(1, classes, size=(rows, len(accuracies)))
    labels = (truth[:, None] + slips * (rng.random(slips.shape) > accuracies)) % classes
    row, annotator = np.indices(labels.shape)
    return Votes(row.ravel(), annotator.ravel(), labels.ravel()), labels, truth


@pytest.mark.parametrize("seed", range(3))
def test_reliability_beats_the_majority(seed):
    votes, labels, truth = crowd(seed, [0.95, 0.9, 0.4, 0.4, 0.35])
    majority = np.array([np.bincount(row).argmax() for row in labels])

    combined = combine(votes, np.ones((300, 3)))

    assert (combined == truth).mean() > (majority == truth).mean() + 0.04


def test_the_model_breaks_a_tie_but_brings_no_label_of_its_own():
    votes = Votes(np.array([7, 7, 9, 9]), np.array([1, 2, 1, 2]), np.array([0, 1, 0, 1]))

    assert combine(votes, np.array([[0.02, 0.08, 0.9], [0.08, 0.02, 0.9]])).tolist() == [1, 0]


def test_slips_are_doubted_and_a_rare_class_is_not():
    rng, truth = np.random.default_rng(0), np.arange(200) % 2
    task = Task(
        Pool(pd.DataFrame({"x": rng.normal(6 * truth), "y": rng.normal(6 * truth)}), 0), 3, 0
    )
    labels = truth.copy()
    labels[[10, 51]], labels[80] = [1, 0], 2

    findings = check_answers(task, known_labels(np.arange(200), labels), NO_VOTES)

    suggested = dict(zip(findings.doubted_rows.tolist(), findings.suggested.tolist(), strict=True))
    assert (suggested.pop(10), suggested.pop(51)) == (0, 1)
    assert 80 not in suggested
    assert len(suggested) <= 2


def test_no_answers_is_no_crash():
    task = Task(Pool(pd.DataFrame({"x": [1.0, 2.0]}), 0), 2, 0)

    assert not len(check_answers(task, known_labels(), NO_VOTES).doubted_rows)
