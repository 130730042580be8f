"""The chance that an open row is of the class that is sought, by its rank. No proof rests on it.

The search's answers and then the open rows, likeliest first, make one line. Along it the chance
falls. For the rows that the model can tell, its log odds are linear in the normal quantile of the
place, as in a binormal ROC curve. The others make a slow tail. The posterior covers both.

"Tuned" means chosen on recorded searches of three screening tables, five tables of numbers with one
class made rare, and 15 made-up tables and rankings.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from rowcall.learning.arrays import Floats
from rowcall.learning.audit.calibration import SHORTEST_MEMORY, ErrorCounts
from rowcall.learning.audit.ranges import ErrorRates
from rowcall.learning.audit.scores import GRADES, per_stratum

TOP_ROWS = 10
"""The first stratum. Each later one is larger by the same factor."""
SLOPE, SLOPE_SPREAD = 4, 1.2
"""The prior of the curve's slope, and the spread of its log. Tuned."""
TAIL_SHARE, TAIL_SPREAD = 0.01, 1.5
"""The same for the tail's rows, as a share of those found. Tuned."""
MEMORY_SHARE = 0.2
"""Of the search's answers. With more, its fruitful start would hide that it has run dry. Tuned."""
ANSWER_GROUPS = 24

_LEVELS, _SLOPES, _TAILS, _TAIL_SLOPES = (
    each.reshape(-1, 1)
    for each in np.meshgrid(
        np.arange(-10, 4.1, 0.5), np.geomspace(1.5, 64, 9), np.geomspace(1e-3, 3, 8), [0, 1, 2]
    )
)
_LOG_PRIOR = -0.5 * np.ravel(
    (np.log(_SLOPES / SLOPE) / SLOPE_SPREAD) ** 2 + (np.log(_TAILS / TAIL_SHARE) / TAIL_SPREAD) ** 2
)


def rank_strata(chances: Floats) -> NDArray[np.uint8]:
    strata = np.empty(len(chances), dtype=np.uint8)
    strata[np.argsort(-chances, kind="stable")] = _by_rank(len(chances))
    return strata


def stratum_sizes(rows: int) -> Floats:
    return per_stratum(_by_rank(rows))


def _by_rank(rows: int) -> NDArray[np.uint8]:
    ends = np.geomspace(TOP_ROWS, rows + TOP_ROWS, GRADES).round().astype(np.int64).clip(max=rows)
    return np.repeat(np.arange(GRADES, dtype=np.uint8), np.diff(ends, prepend=0))


def yield_rates(
    is_find: NDArray[np.bool_], found: int, counts: Floats, draws: ErrorCounts | None = None
) -> ErrorRates:
    """By stratum. `is_find` has an entry for each of the search's answers, oldest first."""
    is_find = is_find[is_find.argmax() :] if is_find.any() else is_find
    answered, record = _grouped(is_find)
    here, end = len(is_find) + 1, len(is_find) + 2 + counts.sum()
    places = np.append(answered, here + np.cumsum(counts) - counts / 2)
    tails = (places / here) ** -_TAIL_SLOPES
    tails *= _TAILS * (found + 1) / np.maximum(tails[:, len(answered) :] @ counts, 1)[:, None]
    curves = expit(_LEVELS - _SLOPES * (ndtri(places / end) - ndtri(here / end))) + tails
    curves = curves.clip(1e-9, 0.99)
    past, ahead = np.split(curves, [len(answered)], axis=1)
    log_posterior = _LOG_PRIOR + record.log_likelihood(past)
    if draws:
        log_posterior += draws.log_likelihood(ahead)
    return ErrorRates.of_posterior(ahead, ahead @ counts, log_posterior)


def _grouped(is_find: NDArray[np.bool_]) -> tuple[Floats, ErrorCounts]:
    """Each group's place and counts. Older answers count for less, in ever larger groups."""
    places = np.arange(1, len(is_find) + 1)
    ages = len(is_find) - places
    weights = np.exp(-ages / max(SHORTEST_MEMORY, MEMORY_SHARE * len(is_find)))
    spans = (ANSWER_GROUPS * np.sqrt(ages / max(len(ages), 1))).astype(int)
    groups = np.unique(spans, return_inverse=True)[1]
    checked, finds, middles = (np.bincount(groups, weights * each) for each in (1, is_find, places))
    return middles / checked, ErrorCounts(checked, finds)
