"""The members' out-of-sample scores, and the weights that those earn them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from rowcall.learning.arrays import Floats, Ints, SavedState, no_rows
from rowcall.learning.models.out_of_sample import OutOfSample
from rowcall.learning.task import KnownLabels

# Rows, and rows times members times classes. All are saved and weighed again in every round.
MOST_LABELED = 1_500
MOST_WAITING = 1_000
MOST_CELLS = 400_000
LEAST_WEIGHT = 0.02
"""A member that earns less is not worth the time that it takes to predict."""
SHRINKAGE = 25.0
"""How firmly the weights are held at their priors, in log likelihood for a unit squared. Tuned."""


@dataclass(frozen=True)
class Prior:
    """A Gaussian around the usual weights."""

    weights: Floats
    drifts: Sequence[Floats] = ()
    """Standard deviations of several weights at once, besides each one's own."""

    @property
    def precision(self) -> Floats:
        shared = sum(np.outer(drift, drift) for drift in self.drifts)
        return np.linalg.inv(np.eye(len(self.weights)) / SHRINKAGE + shared)


@dataclass(frozen=True)
class ValidationSet:
    """Scores of shape (rows, members, classes), with the labels that came later."""

    scores: Floats
    labels: Ints
    relevance: Floats
    """Near 1 for recent rows: a score from far fewer labels says little about a member now."""

    def weights(self, prior: Prior) -> Floats:
        """Stacking: the w ≥ 0 for which softmax(Σ w × scores) best predicts the labels."""
        impossible = np.where(np.isnan(self.scores[:, 0]), -1e4, 0)
        scores, each = np.nan_to_num(self.scores), np.arange(len(self.labels))
        earned = self.relevance @ scores[each, :, self.labels]
        usual, precision = prior.weights, prior.precision

        def loss(weights: Floats) -> tuple[float, Floats]:
            logs = log_softmax(weights @ scores + impossible, axis=1)
            expected = np.einsum("rmc,rc->m", scores, np.exp(logs) * self.relevance[:, None])
            pull = precision @ (weights - usual)
            value = pull @ (weights - usual) / 2 - self.relevance @ logs[each, self.labels]
            return float(value), pull + expected - earned

        # The first member keeps a say, so that rows are ranked even if all did worse than chance.
        bounds = [(LEAST_WEIGHT, None)] + [(0.0, None)] * (len(usual) - 1)
        best = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds).x
        return np.where(best < LEAST_WEIGHT, 0, best)

    def accuracy(self, member: int) -> float | None:
        scores = np.nan_to_num(self.scores[:, member], nan=-np.inf)
        took_part = (np.nan_to_num(self.scores[:, member]) < 0).any(axis=1)
        is_right = scores.argmax(axis=1) == self.labels
        return float(is_right[took_part].mean()) if took_part.any() else None


@dataclass(frozen=True)
class MemberScores:
    """All that `auto` saves between rounds."""

    past: OutOfSample
    basis: Ints
    """The counts of members and classes, and whether text is embedded. Scores depend on them."""

    @classmethod
    def load(cls, state: SavedState, basis: Ints) -> "MemberScores":
        if not np.array_equal(state.get("basis", []), basis):
            state = {"rows": no_rows(), "opinions": np.empty((0, *basis[:2]), dtype=np.float16)}
        return cls(OutOfSample(state["rows"], {"opinions": state["opinions"]}), basis)

    def save(self) -> SavedState:
        return {**self.past.saved(), "basis": self.basis}

    @property
    def room(self) -> int:
        """How many labeled rows it keeps."""
        return min(MOST_LABELED, MOST_CELLS // int(self.basis[:2].prod()))

    def updated(self, rows: Ints, scores: Floats, known: KnownLabels) -> "MemberScores":
        # Reversed, so that of a long queue it is the tail that does not fit.
        past = self.past.updated(rows[::-1], opinions=scores[::-1].astype(np.float16))
        waiting = np.flatnonzero(~np.isin(past.rows, known.rows))[-min(MOST_WAITING, self.room) :]
        return MemberScores(past[np.append(self._latest(past, known)[0], waiting)], self.basis)

    def validation_set(self, known: KnownLabels) -> ValidationSet:
        own, places = self._latest(self.past, known)
        scores, labels = self.past.values["opinions"][own].astype(np.float64), known.labels[places]
        was_possible = ~np.isnan(scores[np.arange(len(own)), 0, labels])
        relevance = (places + 1) / max(1, len(known.rows))
        return ValidationSet(scores[was_possible], labels[was_possible], relevance[was_possible])

    def _latest(self, past: OutOfSample, known: KnownLabels) -> tuple[Ints, Ints]:
        own, places = past.checked(known)
        last = np.argsort(places)[-self.room :]
        return own[last], places[last]
