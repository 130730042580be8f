"""Fitting and cross-validating scikit-learn models on few, uneven labels."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier

from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.task import Task

MOST_FOLDS = 5
MOST_ROWS = 10_000
MOST_CELLS = 2_000_000

Classifier = Any
"""Anything with scikit-learn's `fit` and `predict`."""


@dataclass(frozen=True)
class Examples:
    """Labeled rows, most valuable first, so that a slow model can take just the head."""

    points: Floats
    labels: Ints

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: np.ndarray | slice) -> Examples:
        return Examples(self.points[index], self.labels[index])

    @property
    def class_count(self) -> int:
        """How many classes have an example."""
        return len(np.unique(self.labels))


def gather_examples(task: Task, *groups: tuple[Ints, Ints]) -> Examples:
    rows, labels = training_rows(task, *groups)
    return Examples(task.pool.features(rows).dense, labels)


def training_rows(task: Task, *groups: tuple[Ints, Ints]) -> tuple[Ints, Ints]:
    """From groups of (rows, labels): one row of each class, then group after group, shuffled.

    Rows past what a round has time for are left out.
    """
    rng = np.random.default_rng(task.seed)
    shuffled = [rng.permutation(np.column_stack(group)) for group in groups]
    rows, labels = np.concatenate(shuffled).astype(np.int64).T
    is_repeat = np.ones(len(rows), dtype=bool)
    is_repeat[np.unique(labels, return_index=True)[1]] = False
    width = task.pool.features(no_rows()).dense.shape[1]
    most = max(task.class_count, min(MOST_ROWS, MOST_CELLS // width))
    order = np.argsort(is_repeat, kind="stable")[:most]
    return rows[order], labels[order]


def fitted(model: Classifier, examples: Examples) -> Classifier:
    """The fitted model or, with one class or only identical rows, one that knows the shares."""
    if examples.class_count < 2 or not np.ptp(examples.points, axis=0).any():
        model = DummyClassifier()
    with warnings.catch_warnings():
        # Solvers stop early by design, and few rows of many classes are normal here.
        warnings.simplefilter("ignore")
        return model.fit(examples.points, examples.labels)


def class_probabilities(model: Classifier, points: Floats, class_count: int) -> Floats:
    """Of shape (rows, classes), with zeros for the classes that the model has not seen."""
    probabilities = np.zeros((len(points), class_count), dtype=np.float32)
    if len(points):
        probabilities[:, model.classes_] = model.predict_proba(points)
    return probabilities


def margins(probabilities: Floats) -> Floats:
    """The gap between the two largest values of each row."""
    padded = np.column_stack([np.zeros(len(probabilities)), probabilities])
    top_two = np.partition(padded, -2, axis=1)[:, -2:]
    return np.asarray(top_two[:, 1] - top_two[:, 0])


def folds(labels: Ints) -> Iterator[np.ndarray]:
    """Masks of held-out rows, stratified: five, or as many as the smallest class has rows.

    A class of one row cannot be split at all, so it does not lower the count.
    """
    sizes = np.bincount(labels)
    count = min(int(sizes[sizes > 1].min(initial=MOST_FOLDS)), len(labels))
    fold_of_row = fold_numbers(labels, count)
    return (fold_of_row == fold for fold in range(count))


def fold_numbers(labels: Ints, count: int = MOST_FOLDS) -> Ints:
    """Each row's fold, with every class spread evenly over them."""
    numbers = np.empty(len(labels), dtype=np.int64)
    numbers[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % count
    return numbers
