"""How long an audit would take, now or after more training."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Floats
from rowcall.learning.audit.betting import SHARES, STAKES, Draws, pooled, threshold
from rowcall.learning.audit.ranges import END_DEVIATIONS, ErrorRates, Range

LEARNING_RATE = 0.5
"""Errors among the unasked rows are taken to fall as the labels to this power. Tuned."""
MORE_TRAINING = 10 * 2 ** np.arange(24)
"""The numbers of further answers to weigh."""
GROWTH = 0.4
"""The usual growth of the log capital with each draw, over the share of errors allowed. Tuned."""
LUCK = 0.2
"""Standard deviations added to the expected capital, as an audit ends at a lucky high. Tuned."""
SLACK = 0.003
"""The share of rows by which the fewest errors are lowered: no curve gives a flawless model."""
_TIMES = np.geomspace(1e-3, 300, 64)


@dataclass(frozen=True)
class Capital:
    """What the draws so far have earned."""

    shares: Floats = field(default_factory=lambda: SHARES)
    log_capitals: Floats = field(default_factory=lambda: np.zeros(len(STAKES)))
    elapsed: float = 0
    """The sum of 1 / undrawn weight: what each further correction adds to the past bets."""
    ahead: Floats | float = 0
    """By group: errors that are corrected already, and that a later draw may still hit."""

    @classmethod
    def of(cls, draws: Draws, errors: int) -> Capital:
        """In a bet against so many errors at the freeze."""
        elapsed = float((1 / draws.undrawn_weight).sum())
        return cls(draws.shares, draws.log_capitals(errors)[-1], elapsed)


@dataclass(frozen=True)
class Unasked:
    """The rows that could still be asked, in groups of any order. Forecasts take the median."""

    counts: Floats
    rates: ErrorRates
    allowance: int
    """The wrong labels allowed among them."""
    is_trainable: NDArray[np.bool_] | bool = True
    """For each group, whether training mends its labels."""

    @property
    def errors(self) -> Range:
        """The rates' uncertainty, and that of a count at known rates."""
        low, likely, high = (float(self.counts @ rates) for rates in self.rates)
        variance = self.counts @ (self.rates.likely * (1 - self.rates.likely))
        chance = END_DEVIATIONS * math.sqrt(variance)
        rows = float(self.counts.sum())
        return Range(
            max(likely - math.hypot(likely - low, chance) - SLACK * rows, 0),
            likely,
            min(likely + math.hypot(high - likely, chance), rows),
        )

    @property
    def exhaustive_length(self) -> float:
        return max(float(self.counts.sum()) - self.allowance, 0)

    @property
    def cases(self) -> list[Unasked]:
        """With the low, the likely and the high rates taken as certain."""
        return [replace(self, rates=ErrorRates.certain(rates)) for rates in self.rates]

    def weights(self) -> Floats:
        """Near the root of the error rate, which makes the capital grow fastest."""
        growth = GROWTH * (self.allowance + 1) / max(float(self.counts.sum()), 1)
        weights = np.maximum(0.6 + np.sqrt(self.rates.likely / (2 * growth)), 1)
        # The lightest rows cap the stake, so a few of them must not sit far below the rest.
        order = np.argsort(self.rates.likely, kind="stable")
        quartile = order[np.searchsorted(np.cumsum(self.counts[order]), self.counts.sum() / 4)]
        return np.asarray(np.maximum(weights / weights[quartile], 1))

    def audit_length(self, audit: int) -> float:
        return self.draws_left(audit, self.weights(), Capital())

    def draws_left(self, audit: int, weights: Floats, capital: Capital) -> float:
        """Follow the expected capital. By time t a row is drawn with chance 1 - exp(-weight t)."""
        times = _TIMES / (self.allowance + 1)
        drawn = -np.expm1(-np.outer(times, weights))
        errors = self.counts * self.rates.likely
        found = drawn @ errors
        found_over_time = (times[:, None] - drawn / weights) @ errors
        won = (self.allowance + 1 + found) * times - found_over_time + found * capital.elapsed
        won += (drawn * capital.ahead / weights).sum(axis=1)
        losses, errors = np.log1p(-STAKES / weights[:, None]), errors + capital.ahead
        lost = (drawn * errors) @ losses
        lost += LUCK * np.sqrt((drawn * (1 - drawn) * errors) @ losses**2)
        earned = pooled(capital.log_capitals + np.outer(won, STAKES) + lost, capital.shares)
        best = np.maximum.accumulate(earned)
        draws = np.interp(threshold(audit), best, drawn @ self.counts, right=np.inf)
        return min(float(draws), self.exhaustive_length)

    def cost_with_training(self, audit: int, labels: int) -> float:
        """The answers to a certificate if the best number of further questions comes first."""
        best = self.exhaustive_length
        for more in MORE_TRAINING.tolist():
            if more >= best:
                break
            best = min(best, more + self._trained(more, max(labels, 20)).audit_length(audit))
        return best

    def _trained(self, more: float, labels: int) -> Unasked:
        """Questions take the most doubtful rows away, and training mends some of the others."""
        order, counts = np.argsort(self.rates.likely, kind="stable"), np.empty(len(self.counts))
        kept = np.minimum(np.cumsum(self.counts[order]), self.counts.sum() - more)
        counts[order] = np.diff(kept, prepend=0)
        left = np.where(self.is_trainable, (labels / (labels + more)) ** LEARNING_RATE, 1)
        return replace(self, counts=counts, rates=ErrorRates.certain(left * self.rates.likely))
