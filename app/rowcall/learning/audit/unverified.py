"""How likely an unverified label is to be wrong, from a model's doubt and the answers so far."""

import math

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Floats
from rowcall.learning.audit.calibration import ErrorCounts
from rowcall.learning.audit.ranges import END_DEVIATIONS, ErrorRates
from rowcall.learning.audit.scores import LOG_ODDS, grade_of

OFFSET = 2
"""Taken off the doubt, since the grades end where a file's worst labels begin."""
UNJUDGED = 0
"""The doubt of a label that no model can judge yet, which the prior puts at 5% wrong."""
PRIOR, PRIOR_STRENGTH = np.array([1.0, 2.0]), np.array([0.5, 2.5])
"""The shift and slope of the log odds, and their precision. They span the curves of six public
tables with 2% to 25% of their labels made wrong at random."""
UNSEEN_SHARE = 0.3
"""Of the labels that no model doubts, so many may be wrong before any of them is checked."""
_IS_UNDOUBTED = LOG_ODDS + OFFSET < -1


def grades(doubt: Floats) -> NDArray[np.uint8]:
    return grade_of(np.nan_to_num(doubt, nan=UNJUDGED) - OFFSET)


def error_rates(counts: ErrorCounts) -> ErrorRates:
    """A model shares an error that runs through a file, so only checks bound those from above."""
    rates = counts.error_rates(PRIOR, PRIOR_STRENGTH)
    checked, wrong = counts.checked[_IS_UNDOUBTED].sum(), counts.wrong[_IS_UNDOUBTED].sum()
    unlucky = END_DEVIATIONS**2
    most = (wrong + END_DEVIATIONS * math.sqrt(wrong) + unlucky) / (
        checked + unlucky / UNSEEN_SHARE
    )
    return rates._replace(high=np.maximum(rates.high, min(most, 1)))
