"""The labels under audit and the order of the draws. Written once for each audit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Floats, Ints, SavedState
from rowcall.learning.audit.scores import Scores, grades
from rowcall.learning.task import KnownLabels

KEPT_CLASSES = 5
_ORDER_STREAM = 1


@dataclass(frozen=True)
class Snapshot:
    """One model's labels for every row."""

    classes: NDArray[np.int16]
    """Each row's label, and then its likeliest other classes."""
    probabilities: NDArray[np.float16]
    self_labeled: NDArray[np.bool_]
    grades: NDArray[np.uint8]

    @classmethod
    def take(cls, blocks: Iterable[Scores]) -> "Snapshot":
        return cls(*map(np.concatenate, zip(*map(_compact, blocks), strict=True)))

    @property
    def labels(self) -> NDArray[np.int16]:
        return self.classes[:, 0]

    def class_sizes(self, known: KnownLabels, class_count: int) -> Ints:
        """With each answer in place of the model's label."""
        labels = self.labels.copy()
        labels[known.rows] = known.labels
        return np.bincount(labels, minlength=class_count)

    def scores(self, class_count: int, block: int) -> Iterator[Scores]:
        """The classes that were not kept share the rest of the probability."""
        for first in range(0, len(self.classes), block):
            rows = slice(first, first + block)
            classes = self.classes[rows].astype(np.int64)
            kept = self.probabilities[rows].astype(np.float32)
            rest = np.maximum(1 - kept.sum(axis=1), 0) / max(class_count - kept.shape[1], 1)
            probabilities = np.repeat(rest[:, None], class_count, axis=1)
            np.put_along_axis(probabilities, classes, kept, axis=1)
            yield Scores(first, classes[:, 0], probabilities, self.self_labeled[rows])


def _compact(scores: Scores) -> tuple[NDArray[Any], ...]:
    rank = -np.nan_to_num(scores.probabilities)
    rank[np.arange(len(rank)), scores.labels] = -np.inf
    classes = np.argsort(rank, axis=1, kind="stable")[:, :KEPT_CLASSES]
    return (
        classes.astype(np.int16),
        np.take_along_axis(scores.probabilities, classes, axis=1).astype(np.float16),
        scores.self_labeled,
        grades(scores.labels, scores.probabilities),
    )


@dataclass(frozen=True)
class Frozen(Snapshot):
    order: NDArray[np.int32]
    """The rows that were open at the freeze, in the order of their draws."""
    places: NDArray[np.int32]
    """Each row's place in the order, or -1."""
    grade_counts: Floats
    """Of the rows in the order."""
    grade_weights: Floats
    stake_shares: Floats
    label_counts: Ints
    """The model's labels by class, over all rows."""
    largest_class: Ints
    """One number: its size at the freeze, which fixes the default target."""

    def known_before(self, known: KnownLabels) -> KnownLabels:
        """The labels from before the freeze, or all if none of those is left."""
        earlier = known.among(self.places < 0)
        return earlier if len(earlier.rows) else known

    def saved(self) -> SavedState:
        return vars(self)


def draw_order(rows: Ints, weights: Floats, seed: int, audit: int) -> NDArray[np.int32]:
    """Each next row is drawn from the rest in proportion to its weight, afresh for each audit."""
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_ORDER_STREAM, audit)))
    return rows[np.argsort(rng.exponential(size=len(rows)) / weights)].astype(np.int32)


def places_in(order: NDArray[np.int32], size: int) -> NDArray[np.int32]:
    places = np.full(size, -1, dtype=np.int32)
    places[order] = np.arange(len(order))
    return places
