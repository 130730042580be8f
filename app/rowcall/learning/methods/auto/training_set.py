"""The labels in the form that the members learn from, and what several members share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rowcall.learning.arrays import Floats, Ints, Matrix
from rowcall.learning.features.table import Features
from rowcall.learning.methods.auto.label_model import LabelModel
from rowcall.learning.methods.auto.metric_learning import learn_metric
from rowcall.learning.methods.auto.text_ridge import LabeledTexts
from rowcall.learning.methods.auto.unlabeled import UnlabeledSample
from rowcall.learning.models.training import training_rows
from rowcall.learning.task import LabeledRows

MOST_COLUMNS = 200
"""Metric learning takes time in their cube, and with few labels the rest mostly add noise."""
MOST_TARGETS = 12
"""Metric learning takes a pass over all pairs of rows for each."""
METRIC_ROWS = 1_000
"""The labels that it learns from. Its time grows with their cube."""

Columns = Ints | slice

Member = Callable[[Features], Floats]
"""Features to a score for each class that has an example, or else for each possible class.

The scores are roughly on the scale of log odds.
"""


@dataclass(frozen=True)
class TrainingSet:
    """One row of each class, then each group of labels, shuffled."""

    rows: Ints
    features: Features
    labels: Ints
    """Places in `classes`."""
    classes: Ints
    """The classes that have an example."""
    columns: Columns
    """Those that the members use: on a wide table, the ones that differ most between classes."""
    unlabeled: UnlabeledSample
    guesses: LabelModel | None = None

    @classmethod
    def of(
        cls,
        unlabeled: UnlabeledSample,
        groups: Sequence[LabeledRows],
        guesses: LabelModel | None = None,
    ) -> TrainingSet:
        rows, labels = training_rows(unlabeled.task, *((each.rows, each.labels) for each in groups))
        classes, places = np.unique(labels, return_inverse=True)
        features = unlabeled.task.pool.features(rows)
        columns = _selected_columns(features.dense, places)
        return cls(rows, features, places, classes, columns, unlabeled, guesses)

    def __len__(self) -> int:
        return len(self.labels)

    def head(self, count: int) -> TrainingSet:
        kept = slice(max(count, len(self.classes)))
        return self if len(self) <= count else self._with(self.rows[kept], self.labels[kept])

    def extended(self, rows: Ints, labels: Ints) -> TrainingSet:
        return self._with(np.append(self.rows, rows), np.append(self.labels, labels))

    def _with(self, rows: Ints, labels: Ints) -> TrainingSet:
        features = self.unlabeled.task.pool.features(rows)
        return replace(self, rows=rows, features=features, labels=labels)

    def view(self, features: Features) -> Matrix:
        return features.dense[:, self.columns]

    @cached_property
    def points(self) -> Matrix:
        return self.view(self.features)

    @property
    def possible_classes(self) -> Ints:
        """Those that can be told from the others: by an example, a guess or their names."""
        task = self.unlabeled.task
        if task.pool.class_vectors is None:
            return np.union1d(self.classes, self.guesses.class_of) if self.guesses else self.classes
        return np.arange(task.class_count)

    @cached_property
    def texts(self) -> LabeledTexts:
        one_hot = (self.classes[self.labels, None] == self.possible_classes).astype(np.float32)
        sample, pool = self.unlabeled.texts.vectors, self.unlabeled.task.pool
        return LabeledTexts(self.features.text, one_hot, sample, pool.is_embedded)

    @property
    def one_hot(self) -> Matrix:
        return np.eye(len(self.classes), dtype=np.float32)[self.labels]

    @property
    def contrasts(self) -> Floats:
        """The labels as a few centred columns: random blends of the classes if those are many."""
        centred: Floats = self.one_hot - self.one_hot.mean(axis=0)
        if len(self.classes) <= MOST_TARGETS:
            return centred[:, :1] if len(self.classes) == 2 else centred
        rng = np.random.default_rng(self.unlabeled.task.seed)
        return np.asarray(centred @ rng.normal(size=(len(self.classes), MOST_TARGETS)))

    @cached_property
    def metric(self) -> Floats:
        """Maps `points` to a space in which rows of a class lie close, with a spread of 1."""
        head = self.head(METRIC_ROWS)
        return learn_metric(head.points, head.contrasts)


def _selected_columns(points: Matrix, labels: Ints) -> Columns:
    """By the variance between classes over the whole variance, as in an analysis of variance."""
    if points.shape[1] <= MOST_COLUMNS:
        return slice(None)
    sums = np.eye(labels.max() + 1, dtype=np.float32)[labels].T @ (points - points.mean(axis=0))
    between = (sums**2 / np.bincount(labels)[:, None]).sum(axis=0)
    return np.sort(np.argsort(-between / (points.var(axis=0) + 0.01))[:MOST_COLUMNS])
