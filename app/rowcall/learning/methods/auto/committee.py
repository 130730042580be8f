"""The members, and the log-linear pool that turns their scores into probabilities."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import log

import numpy as np
from scipy.special import softmax

from rowcall.learning.method import Floats, Ints
from rowcall.learning.methods.auto import kernels, members
from rowcall.learning.methods.auto.lessons import Lessons, Member
from rowcall.learning.methods.auto.record import Trials
from rowcall.learning.pool import Features
from rowcall.learning.tabpfn_weights import TabPfnUnavailable

BLOCK_ROWS = 8_192
TEMPERATURE = 1.2
"""The weights are fitted on unsure rows, and without this they understate the errors elsewhere."""
GUESSED_ROWS = 400
SURE_SHARE = 0.75
GUESSES_PER_CLASS = 30
SELF_TAUGHT_LABELS = 2_000


@dataclass(frozen=True)
class Seat:
    name: str
    fit: Callable[[Lessons], Member | None]
    """Gives None where the member has nothing to add."""
    usual_weight: float
    is_self_taught: bool = False
    """It also learns from rows that the other members are sure of."""


SEATS = [
    Seat("Oblique extra trees", members.oblique_trees, 0.6),
    Seat("Boosted trees", members.boosted_trees, 0.1),
    Seat("Logistic regression", members.logistic_regression, 0.05),
    Seat("Curved regression", members.curved_regression, 0.4),
    Seat("Plain kernel", kernels.plain_kernel, 0.15),
    Seat("Kernel on learned directions", kernels.direction_kernel, 0.3),
    Seat("Self-taught kernel", kernels.direction_kernel, 0.4, is_self_taught=True),
    Seat("Neighbour graph", kernels.graph_kernel, 0.8),
    Seat("Label flow", kernels.label_flow, 1.0),
    Seat("Text kernel", kernels.text_kernel, 0.7),
    Seat("Self-taught text kernel", kernels.text_kernel, 0.7, is_self_taught=True),
]


def seats(with_tabpfn: bool) -> list[Seat]:
    return [*SEATS, Seat("TabPFN", members.tabpfn, 0.5)] if with_tabpfn else SEATS


@dataclass(frozen=True)
class Committee:
    """A scorer, with a member and a weight for each seat."""

    members: list[Member | None]
    weights: Floats
    classes: Ints
    class_count: int
    label_count: int
    notes: list[str] = field(default_factory=list)
    """What the owner should know about a member, in their words."""

    @classmethod
    def fit(cls, seats: list[Seat], lessons: Lessons, trials: Trials | None = None) -> "Committee":
        usual = np.array([seat.usual_weight for seat in seats])
        weights = trials.weights(usual) if trials else usual
        class_count = lessons.survey.task.class_count
        committee = cls([None] * len(seats), weights, lessons.classes, class_count, len(lessons))
        if len(lessons.classes) > 1:
            committee._fill(seats, lessons, is_self_taught=False)
            guesses = max(GUESSED_ROWS, GUESSES_PER_CLASS * len(lessons.classes))
            if len(lessons) <= min(2 * guesses, SELF_TAUGHT_LABELS):
                committee._fill(seats, committee._guess(lessons, guesses), is_self_taught=True)
        return committee

    def _fill(self, seats: list[Seat], lessons: Lessons, is_self_taught: bool) -> None:
        for place, seat in enumerate(seats):
            if seat.is_self_taught == is_self_taught:
                self._seat(place, seat, lessons)

    def _seat(self, place: int, seat: Seat, lessons: Lessons) -> None:
        try:
            self.members[place] = seat.fit(lessons)
        except TabPfnUnavailable as reason:
            self.notes.append(str(reason))
        if seat.fit is members.tabpfn and self.members[place]:
            self.notes.append("Built with PriorLabs-TabPFN.")

    def _guess(self, lessons: Lessons, count: int) -> Lessons:
        """Answered rows crowd along the boundaries. Sure rows show the shape of the rest."""
        rows = lessons.survey.rows[:count]
        probabilities = self._pooled(lessons.survey.sample[:count])
        surest = np.argsort(-probabilities.max(axis=1))[: int(SURE_SHARE * len(rows))]
        kept = np.sort(surest[~np.isin(rows[surest], lessons.rows)])
        return lessons.with_guesses(rows[kept], probabilities[kept].argmax(axis=1))

    def opinions(self, features: Features) -> Floats:
        """Of shape (rows, seats, classes): NaN for a class with no example, 0 for an empty seat."""
        shape = (len(features), len(self.members), self.class_count)
        scores = np.full(shape, np.nan, dtype=np.float32)
        for place, member in enumerate(self.members):
            own = member(features) if member and len(features) else np.zeros((len(features), 1))
            scores[:, place, self.classes] = own - own.max(axis=1, keepdims=True)
        return scores

    def __call__(self, features: Features) -> Floats:
        # A class with no example stays possible, and less so with every answer that misses it.
        unseen = 0.5 / ((self.label_count + 1) * self.class_count)
        probabilities = np.full((len(features), self.class_count), unseen, dtype=np.float32)
        seen_share = 1 - unseen * (self.class_count - len(self.classes))
        for first in range(0, len(features), BLOCK_ROWS):
            block = slice(first, first + BLOCK_ROWS)
            probabilities[block, self.classes] = seen_share * self._pooled(features[block])
        return probabilities

    def _pooled(self, features: Features) -> Floats:
        scores = np.zeros((len(features), len(self.classes)), dtype=np.float32)
        total = 0.0
        for member, weight in zip(self.members, self.weights.tolist(), strict=True):
            if member and weight:
                scores += weight * member(features)
                total += weight
        # Members learn from the same answers, so more of them must not make the pool surer.
        crowding = max(1, total / (1 + log(len(self.classes))))
        return np.asarray(softmax(scores / (TEMPERATURE * crowding), axis=1))
