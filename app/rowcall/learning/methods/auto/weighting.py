"""The members' out-of-sample scores, and the weights that those earn them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import Bounds, minimize
from scipy.special import log_softmax

from rowcall.learning.arrays import Floats, Ints, SavedState, no_rows
from rowcall.learning.methods.auto.label_model import LabelModel
from rowcall.learning.models.out_of_sample import OutOfSample
from rowcall.learning.task import KnownLabels, LabeledRows

# Rows, and rows times members times classes. All are saved and weighed again in every round.
MOST_LABELED = 1_500
MOST_WAITING = 1_000
MOST_CELLS = 400_000
MOST_UNSCORED = 40
"""A guess gets all the credit for these answers, also where the members would have known."""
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

    def with_member(self, weight: float, spread: float) -> Prior:
        own = np.append(np.zeros_like(self.weights), spread)
        drifts = [*(np.append(drift, 0) for drift in self.drifts), own]
        return Prior(np.append(self.weights, weight), drifts)


@dataclass(frozen=True)
class ValidationSet:
    """Scores of shape (rows, members, classes), with the labels that came later."""

    rows: Ints
    scores: Floats
    labels: Ints
    relevance: Floats
    """Near 1 for recent rows: a score from far fewer labels says little about a member now."""

    def weights(
        self, prior: Prior, guesses: LabelModel | None = None
    ) -> tuple[Floats, LabelModel | None]:
        """Stacking: the w ≥ 0 for which softmax(guesses + Σ w × scores) best fits the labels."""
        impossible = np.where(np.isnan(self.scores[:, 0]), -1e4, 0)
        scores, own = np.nan_to_num(self.scores), (np.arange(len(self.labels)), self.labels)
        usual, precision = prior.weights, prior.precision
        cues = guesses.cues(self.rows) if guesses else None

        def loss(both: Floats) -> tuple[float, Floats]:
            weights, deviations = np.split(both, [len(usual)])
            pooled = weights @ scores + impossible
            if guesses and cues:
                pooled += guesses.moved(deviations).scores(cues)
            logs = log_softmax(pooled, axis=1)
            by_score = np.exp(logs)
            by_score[own] -= 1
            by_score *= self.relevance[:, None]
            pull = np.append(precision @ (weights - usual), deviations)
            value = pull @ (both - start) / 2 - self.relevance @ logs[own]
            pull[: len(usual)] += np.einsum("rmc,rc->m", scores, by_score)
            if guesses and cues:
                pull[len(usual) :] += guesses.gradient(cues, by_score)
            return float(value), pull

        start = np.append(usual, np.zeros(len(guesses.deviations) if guesses else 0))
        # The first member keeps a say, so that rows are ranked even if all did worse than chance.
        least = np.full(len(start), -np.inf)
        least[: len(usual)], least[0] = 0, LEAST_WEIGHT
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=Bounds(least)).x
        weights, deviations = np.split(best, [len(usual)])
        return np.where(weights < LEAST_WEIGHT, 0, weights), guesses and guesses.moved(deviations)

    def with_unscored(self, answers: LabeledRows) -> ValidationSet:
        """No member saw the first answers coming, but they judge guesses as well as any."""
        more = answers[np.flatnonzero(~np.isin(answers.rows, self.rows))[:MOST_UNSCORED]]
        return ValidationSet(
            np.append(self.rows, more.rows),
            np.concatenate([self.scores, np.zeros((len(more), *self.scores.shape[1:]))]),
            np.append(self.labels, more.labels),
            np.append(self.relevance, np.ones(len(more))),
        )

    def with_member(self, scores: Floats) -> ValidationSet:
        return replace(self, scores=np.concatenate([self.scores, scores[:, None]], axis=1))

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
    def load(cls, state: SavedState, basis: Ints) -> MemberScores:
        if not np.array_equal(state.get("basis", []), basis):
            state = {"rows": no_rows(), "opinions": np.empty((0, *basis[:2]), dtype=np.float16)}
        return cls(OutOfSample(state["rows"], {"opinions": state["opinions"]}), basis)

    def save(self) -> SavedState:
        return {**self.past.saved(), "basis": self.basis}

    @property
    def room(self) -> int:
        """How many labeled rows it keeps."""
        return min(MOST_LABELED, MOST_CELLS // int(self.basis[:2].prod()))

    def updated(self, rows: Ints, scores: Floats, known: KnownLabels) -> MemberScores:
        # Reversed, so that of a long queue it is the tail that does not fit.
        past = self.past.updated(rows[::-1], opinions=scores[::-1].astype(np.float16))
        waiting = np.flatnonzero(~np.isin(past.rows, known.rows))[-min(MOST_WAITING, self.room) :]
        return MemberScores(past[np.append(self._latest(past, known)[0], waiting)], self.basis)

    def validation_set(self, known: KnownLabels) -> ValidationSet:
        own, places = self._latest(self.past, known)
        scores, labels = self.past.values["opinions"][own].astype(np.float64), known.labels[places]
        was_possible = ~np.isnan(scores[np.arange(len(own)), 0, labels])
        relevance = (places + 1) / max(1, len(known.rows))
        kept = np.flatnonzero(was_possible)
        return ValidationSet(self.past.rows[own[kept]], scores[kept], labels[kept], relevance[kept])

    def _latest(self, past: OutOfSample, known: KnownLabels) -> tuple[Ints, Ints]:
        own, places = past.checked(known)
        last = np.argsort(places)[-self.room :]
        return own[last], places[last]
