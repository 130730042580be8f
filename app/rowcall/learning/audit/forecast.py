"""How long an audit would take, now or after more training."""

from dataclasses import dataclass, field, replace

import numpy as np

from rowcall.learning.arrays import Floats
from rowcall.learning.audit.betting import STAKES, pooled, threshold

LEARNING_RATE = 0.5
"""Errors among the unasked rows are taken to fall as the labels to this power."""
MORE_TRAINING = (0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128)
"""The amounts to weigh, as multiples of the labels so far."""
GROWTH = 0.4
"""The usual growth of the log capital with each draw, over the share of errors allowed."""
_TIMES = np.geomspace(1e-3, 300, 64)


@dataclass(frozen=True)
class Capital:
    """What the draws so far have earned."""

    log_capitals: Floats = field(default_factory=lambda: np.zeros(len(STAKES)))
    elapsed: float = 0
    """The sum of 1 / undrawn weight: what each further correction adds to the past bets."""


@dataclass(frozen=True)
class Unasked:
    """The rows that could still be asked, by grade of doubt."""

    counts: Floats
    error_rates: Floats
    allowance: int
    """The wrong labels allowed among them."""

    @property
    def errors(self) -> float:
        return float(self.counts @ self.error_rates)

    @property
    def exhaustive_length(self) -> float:
        return max(float(self.counts.sum()) - self.allowance, 0)

    def weights(self) -> Floats:
        """Near the root of the error rate, which makes the capital grow fastest."""
        growth = GROWTH * (self.allowance + 1) / max(self.counts.sum(), 1)
        weights = np.maximum(0.6 + np.sqrt(self.error_rates / (2 * growth)), 1)
        # The lightest rows cap the stake, so a few of them must not sit far below the rest.
        order = np.argsort(self.error_rates)
        quartile = order[np.searchsorted(np.cumsum(self.counts[order]), self.counts.sum() / 4)]
        return np.asarray(np.maximum(weights / weights[quartile], 1))

    def audit_length(self, audit: int) -> float:
        return self.draws_left(audit, self.weights(), Capital())

    def draws_left(self, audit: int, weights: Floats, capital: Capital) -> float:
        """Follow the expected capital. By time t a row is drawn with chance 1 - exp(-weight t)."""
        times = _TIMES / (self.allowance + 1)
        drawn = -np.expm1(-np.outer(times, weights))
        errors = self.counts * self.error_rates
        found = drawn @ errors
        found_over_time = (times[:, None] - drawn / weights) @ errors
        won = (self.allowance + 1 + found) * times - found_over_time + found * capital.elapsed
        lost = (drawn * errors) @ np.log1p(-STAKES / weights[:, None])
        best = np.maximum.accumulate(pooled(capital.log_capitals + np.outer(won, STAKES) + lost))
        draws = np.interp(threshold(audit), best, drawn @ self.counts, right=np.inf)
        return min(float(draws), self.exhaustive_length)

    def cost_with_training(self, audit: int, labels: int) -> float:
        """The answers to a certificate if the best amount of further training comes first."""
        best, labels = self.exhaustive_length, max(labels, 20)
        for multiple in MORE_TRAINING:
            if (more := multiple * labels) >= best:
                break
            best = min(best, more + self._trained(more, labels).audit_length(audit))
        return best

    def _trained(self, more: float, labels: int) -> "Unasked":
        """Training takes the most doubtful rows away, and mends some of the others."""
        order, counts = np.argsort(self.error_rates), self.counts.copy()
        counts[order] = np.diff(
            np.minimum(np.cumsum(self.counts[order]), self.counts.sum() - more), prepend=0
        )
        rates = self.error_rates * np.where(
            np.arange(len(counts)) < 29, (labels / (labels + more)) ** LEARNING_RATE, 1
        )
        return replace(self, counts=counts, error_rates=rates)
