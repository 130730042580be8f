"""What each member said about rows before people answered them, and the weights that this earns."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from rowcall.learning.method import Answers, Floats, Ints, SavedState, no_rows

MOST_ANSWERED = 1_500
MOST_WAITING = 1_000
MOST_CELLS = 400_000
LEAST_WEIGHT = 0.02
"""A member that earns less is not worth the time that it takes to predict."""
SHRINKAGE = 25.0
"""How firmly the weights are held at their usual values, in log likelihood for a unit squared."""


@dataclass(frozen=True)
class Trials:
    """Opinions of shape (rows, members, classes), with the answers that came later."""

    opinions: Floats
    labels: Ints
    relevance: Floats
    """Near 1 for recent rows: an opinion from far fewer labels says little about a member now."""

    def weights(self, usual: Floats) -> Floats:
        """The weights of the log-linear pool that would have predicted the answers best."""
        impossible = np.where(np.isnan(self.opinions[:, 0]), -1e4, 0)
        scores, each = np.nan_to_num(self.opinions), np.arange(len(self.labels))
        earned = self.relevance @ scores[each, :, self.labels]

        def loss(weights: Floats) -> tuple[float, Floats]:
            logs = log_softmax(weights @ scores + impossible, axis=1)
            expected = np.einsum("rmc,rc->m", scores, np.exp(logs) * self.relevance[:, None])
            pull = SHRINKAGE * (weights - usual)
            value = pull @ (weights - usual) / 2 - self.relevance @ logs[each, self.labels]
            return float(value), pull + expected - earned

        # The first member keeps a say, so that rows are ranked even if all did worse than chance.
        bounds = [(LEAST_WEIGHT, None)] + [(0.0, None)] * (len(usual) - 1)
        best = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds).x
        return np.where(best < LEAST_WEIGHT, 0, best)

    def accuracy(self, member: int) -> float | None:
        scores = np.nan_to_num(self.opinions[:, member], nan=-np.inf)
        took_part = (np.nan_to_num(self.opinions[:, member]) < 0).any(axis=1)
        is_right = scores.argmax(axis=1) == self.labels
        return float(is_right[took_part].mean()) if took_part.any() else None


@dataclass(frozen=True)
class Record:
    """It holds no labels, so an answer that changes or goes needs no repair."""

    rows: Ints
    opinions: Floats
    basis: Ints
    """The counts of members, classes and embedded columns, without which opinions mean nothing."""

    @classmethod
    def load(cls, state: SavedState, basis: Ints) -> "Record":
        if np.array_equal(state.get("basis", []), basis):
            return cls(state["rows"], state["opinions"], basis)
        return cls(no_rows(), np.empty((0, *basis[:2]), dtype=np.float16), basis)

    def save(self) -> SavedState:
        return {"rows": self.rows, "opinions": self.opinions, "basis": self.basis}

    @property
    def room(self) -> int:
        """How many answered rows it keeps."""
        return min(MOST_ANSWERED, MOST_CELLS // int(self.basis[:2].prod()))

    def with_opinions(self, rows: Ints, opinions: Floats, answers: Answers) -> "Record":
        others = ~np.isin(self.rows, rows)
        # Reversed, so that of a long queue it is the tail that does not fit.
        rows = np.concatenate([self.rows[others], rows[::-1]])
        opinions = np.concatenate([self.opinions[others], opinions[::-1].astype(np.float16)])
        waiting = np.flatnonzero(~np.isin(rows, answers.rows))[-min(MOST_WAITING, self.room) :]
        kept = np.concatenate([self._last_answered(rows, answers)[0], waiting])
        return Record(rows[kept], opinions[kept], self.basis)

    def _last_answered(self, rows: Ints, answers: Answers) -> tuple[Ints, Ints]:
        """Their places in `rows`, and among the answers."""
        _, own, places = np.intersect1d(rows, answers.rows, return_indices=True)
        last = np.argsort(places)[-self.room :]
        return own[last], places[last]

    def trials(self, answers: Answers) -> Trials:
        own, places = self._last_answered(self.rows, answers)
        opinions, labels = self.opinions[own].astype(np.float64), answers.labels[places]
        was_known = ~np.isnan(opinions[np.arange(len(own)), 0, labels])
        relevance = (places + 1) / max(1, len(answers.rows))
        return Trials(opinions[was_known], labels[was_known], relevance[was_known])
