"""Checks people's answers against each other, and against a model that has not seen them."""

from dataclasses import dataclass

import numpy as np

from rowcall.learning.annotators.consensus import Votes, combine
from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.models.ensemble import Ensemble
from rowcall.learning.models.training import MOST_CELLS, Examples, folds
from rowcall.learning.task import KnownLabels, Task

MOST_CHECKED = 10_000
_FEWEST_CHECKED = 20
_FEWEST_OF_A_CLASS = 5
# A label is doubted when the model finds another one this many times as likely.
_DOUBT_ODDS = 5


@dataclass(frozen=True)
class Findings:
    combined_rows: Ints
    combined_labels: Ints
    doubted_rows: Ints
    """The likeliest to be wrong first."""
    doubted_labels: Ints
    suggested: Ints
    confidence: Floats


def is_check_due(answered: int, answered_at_last_check: int) -> bool:
    return answered >= max(50, 1.25 * answered_at_last_check)


def check_answers(task: Task, known: KnownLabels, votes: Votes) -> Findings:
    """Looks at the latest answers: people's come after the imported ones."""
    width = task.pool.features(no_rows()).dense.shape[1]
    latest = slice(-min(MOST_CHECKED, MOST_CELLS // width), None)
    rows, labels = known.rows[latest], known.labels[latest]
    unseen = _out_of_sample(task, rows, labels)
    shared = np.unique(votes.rows)
    combined = combine(votes, _view_of(shared, rows, unseen)) if len(shared) else no_rows()
    odds = unseen.max(axis=1) / unseen[np.arange(len(rows)), labels]
    # A model cannot judge a class that it has barely seen, and would doubt every rare one.
    is_known = np.bincount(labels, minlength=task.class_count)[labels] >= _FEWEST_OF_A_CLASS
    doubted = np.flatnonzero((odds >= _DOUBT_ODDS) & is_known)
    doubted = doubted[np.argsort(-odds[doubted], kind="stable")]
    view = unseen[doubted]
    return Findings(
        shared, combined, rows[doubted], labels[doubted], view.argmax(axis=1), view.max(axis=1)
    )


def _out_of_sample(task: Task, rows: Ints, labels: Ints) -> Floats:
    probabilities = np.full((len(rows), task.class_count), 1 / task.class_count)
    if len(rows) >= _FEWEST_CHECKED:
        features = task.pool.features(rows)
        examples = Examples(features.dense, labels)
        for held_out in folds(labels):
            probabilities[held_out] = Ensemble(task, examples[~held_out])(features[held_out])
    return probabilities


def _view_of(shared: Ints, rows: Ints, unseen: Floats) -> Floats:
    """Softened, so that the model breaks ties but does not outvote people."""
    view = np.ones((len(shared), unseen.shape[1]))
    _, in_shared, in_rows = np.intersect1d(shared, rows, return_indices=True)
    view[in_shared] = unseen[in_rows]
    return np.asarray(0.8 * view / view.sum(axis=1, keepdims=True) + 0.2 / view.shape[1])
