"""The members, and the log-linear pool that turns their scores into probabilities."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from app.learning.method import Floats, Ints
from app.learning.methods.auto.kernels import plain_kernel, text_kernel
from app.learning.methods.auto.lessons import Lessons, Member
from app.learning.methods.auto.members import boosted_trees, extra_trees, logistic_regression
from app.learning.pool import Features

BLOCK_ROWS = 8_192


@dataclass(frozen=True)
class Seat:
    name: str
    fit: Callable[[Lessons], Member | None]
    usual_weight: float


SEATS = [
    Seat("Extra trees", extra_trees, 0.3),
    Seat("Boosted trees", boosted_trees, 0.25),
    Seat("Logistic regression", logistic_regression, 0.15),
    Seat("Kernel", plain_kernel, 0.4),
    Seat("Text kernel", text_kernel, 1.0),
]


def fit_members(lessons: Lessons) -> list[Member | None]:
    """One for each seat. None has anything to add while there is one class."""
    return [seat.fit(lessons) if len(lessons.classes) > 1 else None for seat in SEATS]


def opinions(members: list[Member | None], classes: Ints, count: int, rows: Features) -> Floats:
    """Of shape (rows, members, classes): NaN for a class with no example, 0 for an empty seat."""
    scores = np.full((len(rows), len(members), count), np.nan, dtype=np.float32)
    for seat, member in enumerate(members):
        own = member(rows) if member and len(rows) else np.zeros((len(rows), 1))
        scores[:, seat, classes] = own - own.max(axis=1, keepdims=True)
    return scores


@dataclass(frozen=True)
class Committee:
    """A scorer."""

    members: list[Member | None]
    weights: Floats
    classes: Ints
    class_count: int
    answered: int

    def __call__(self, features: Features) -> Floats:
        # A class with no example stays possible, and less so with every answer that misses it.
        unseen = 0.2 / ((self.answered + 1) * self.class_count)
        probabilities = np.full((len(features), self.class_count), unseen, dtype=np.float32)
        seen_share = 1 - unseen * (self.class_count - len(self.classes))
        for first in range(0, len(features), BLOCK_ROWS):
            block = slice(first, first + BLOCK_ROWS)
            probabilities[block, self.classes] = seen_share * self._pooled(features[block])
        return probabilities

    def _pooled(self, features: Features) -> Floats:
        scores = np.zeros((len(features), len(self.classes)), dtype=np.float32)
        for member, weight in zip(self.members, self.weights, strict=True):
            if member and weight:
                scores += weight * member(features)
        return np.asarray(softmax(scores, axis=1))
