"""The test: bet against "at least this many frozen labels are wrong", one draw at a time."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Floats

RISK = 0.05
"""The chance of a false certificate, over all the audits of one batch."""
STAKES = np.arange(0.05, 1, 0.1)
SHARES = STAKES**4 / (STAKES**4).sum()
"""The capital that each stake starts with in a new audit. High stakes win when few labels are
wrong, and low ones when the target is barely met. Tuned. An audit keeps the shares it began with.
"""
BOLD_SHARES = (SHARES + (STAKES[-1] == STAKES)) / 2
"""For an audit of recall, which follows a search that has left few errors. Tuned."""


def threshold(audit: int) -> float:
    """The log of the capital that a batch's nth audit needs. Their risks sum to RISK."""
    if audit == 1:
        return -math.log(0.8 * RISK)
    return -math.log(0.2 * RISK) + (audit - 1) * math.log(2)


def pooled(log_capitals: Floats, shares: Floats) -> Floats:
    """The log of the whole capital, from that of each stake along the last axis."""
    top = log_capitals.max(axis=-1)
    return np.asarray(top + np.log(np.exp(log_capitals - top[..., None]) @ shares))


@dataclass(frozen=True)
class Draws:
    """The answered prefix of the audit's order."""

    wrong: NDArray[np.bool_]
    """The answer differs from the frozen label, or the row was skipped."""
    weights: Floats
    """Each at least 1."""
    total_weight: float
    """Of all rows in the order, drawn or not."""
    shares: Floats
    """Of the stakes, as fixed before the first draw."""

    def __len__(self) -> int:
        return len(self.wrong)

    @property
    def undrawn_weight(self) -> Floats:
        """Before each draw, so with that draw's own weight."""
        return self.total_weight - np.cumsum(self.weights) + self.weights

    def log_capitals(self, errors: int) -> Floats:
        """Each stake's capital at the start and after each draw, had `errors` been wrong.

        `errors` is at least the number of wrong draws, which keeps every factor positive.
        """
        left = errors - np.cumsum(self.wrong) + self.wrong
        gains = left / self.undrawn_weight - self.wrong / self.weights
        return np.asarray(np.cumsum(np.log1p(np.outer(np.append(0, gains), STAKES)), axis=0))

    def best_log_capital(self, errors: int) -> float:
        return float(pooled(self.log_capitals(errors), self.shares).max())

    def refute(self, errors: int, audit: int) -> bool:
        """Whether they prove that fewer than `errors` frozen labels were wrong."""
        return self.best_log_capital(errors) >= threshold(audit)
