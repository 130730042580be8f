"""One bound for the whole table from its batches' audits. docs/audit.md has the argument."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.signal import fftconvolve

from rowcall.learning.arrays import Floats
from rowcall.learning.audit.betting import RISK
from rowcall.learning.audit.evidence import Evidence

POWER = 0.5
"""Of each 1 / p. Near 0 suits batches whose audits went alike, and near 1 those that differ."""
COUNTS_TRIED = 100
"""For each batch. The bound gives away up to one step between them."""
_GRID = np.linspace(0, 6, 2**15)


def most_wrong(batches: Sequence[Evidence]) -> int:
    """The most wrong labels for which some split among the batches passes the joint test."""
    sizes = np.array([len(each.frozen.places) for each in batches])
    weights = sizes / sizes.sum()
    limit = critical_value(weights)
    if not np.isfinite(limit):
        return sum(each.unanswered for each in batches)
    choices = [_choices(*pair, limit) for pair in zip(batches, weights, strict=True)]

    def bound(log_price: float) -> float:
        """Any price of the statistic gives an upper bound (weak duality)."""
        price = np.exp(log_price)
        return float(price * limit + sum((wrong - price * cost).max() for wrong, cost in choices))

    best = minimize_scalar(bound, bounds=(-5, np.log(sizes.sum()) + 5)).fun
    return int(min(best + 1e-6, sum(wrong[-1] for wrong, _ in choices)))


def critical_value(weights: Floats) -> float:
    """What Σ weight / p ** POWER reaches with a chance of at most RISK, for uniform p."""
    chances = np.append(1.0, np.zeros(len(_GRID) - 1))
    for weight in weights:
        below = 1 - (weight / np.maximum(_GRID, weight)) ** (1 / POWER)
        # Each term is rounded up to the grid, which errs on the safe side.
        chances = fftconvolve(chances, np.diff(below, prepend=0))[: len(_GRID)]
    place = np.searchsorted(np.cumsum(chances), 1 - RISK)
    return float(_GRID[place]) if place < len(_GRID) else np.inf


def _choices(batch: Evidence, weight: float, limit: float) -> tuple[Floats, Floats]:
    """Counts of wrong labels, and the least term of any count since the one before."""

    def term(wrong: int) -> float:
        return weight * float(np.exp(min(POWER * batch.log_surprise(wrong), 50)))

    others = 1 - weight  # Their terms at the least.
    counts = range(1, batch.unanswered + 1)
    most = bisect_left(counts, True, key=lambda wrong: term(wrong) + others > limit)
    tried = np.unique(np.linspace(0, most, COUNTS_TRIED).round())
    return tried, np.array([weight, *(term(int(before) + 1) for before in tried[:-1])])
