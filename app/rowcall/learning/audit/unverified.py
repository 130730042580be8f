"""How likely an unverified label is to be wrong, from a model's doubt and the answers so far."""

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Floats
from rowcall.learning.audit.calibration import ErrorCounts
from rowcall.learning.audit.scores import grade_of

OFFSET = 2
"""Taken off the doubt, since the grades end where a file's worst labels begin."""
UNJUDGED = -0.5
"""The doubt of a label that no model can judge yet."""
PRIOR = np.array([0.5, 1.2])
PRIOR_STRENGTH = np.array([0.4, 8.0])


def grades(doubt: Floats) -> NDArray[np.uint8]:
    return grade_of(np.nan_to_num(doubt, nan=UNJUDGED) - OFFSET)


def error_rates(counts: ErrorCounts) -> Floats:
    return counts.error_rates(PRIOR, PRIOR_STRENGTH)
