"""The queue: the likeliest rows and, once those are unlikely too, rows unlike any labeled one."""

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.features.pool import Pool
from rowcall.learning.methods.auto.distances import squared_distances
from rowcall.learning.methods.auto.querying import KNOWN_ROWS

MOST_SHARE = 0.5
"""Of the queue. The ranker knows only the kinds of the class that it has met, and more may exist."""
SURE_ENOUGH = 0.15
"""A row with this chance is never put off. Tuned."""
CHOICES = (5, 5, 40)
"""In turns, a row is the farthest of so many random ones. Few cover the table; many find oddities."""
_GOLDEN = (5**0.5 - 1) / 2


def exploring_turns(chances: Floats, answered: int, eagerness: float) -> NDArray[np.bool_]:
    """For each place in the queue, from the chance of the row that is ranked there.

    They go by the number of answers, so that the size of a batch does not matter.
    """
    shares = eagerness * MOST_SHARE * (1 - chances / SURE_ENOUGH)
    return np.asarray((1 + answered + np.arange(len(chances))) * _GOLDEN % 1 < shares)


def far_rows(pool: Pool, rows: Ints, labeled: Ints, turns: Ints) -> Ints:
    """One of `rows`, which are shuffled, for each turn while they last."""
    ends = np.cumsum(np.take(CHOICES, turns, mode="wrap"))
    ends = ends[ends <= len(rows)]
    if not len(ends):
        return rows[:0]
    points = pool.features(rows[: ends[-1]]).dense
    seen = pool.features(labeled[-KNOWN_ROWS:]).dense if len(labeled) else points.mean(0)[None]
    gaps, chosen = squared_distances(points, seen).min(axis=1), []
    for first, end in zip([0, *ends[:-1]], ends, strict=True):
        if chosen:
            gaps[first:end] = np.minimum(
                gaps[first:end], squared_distances(points[first:end], points[chosen]).min(axis=1)
            )
        chosen.append(first + int(gaps[first:end].argmax()))
    return rows[chosen]
