"""Estimates with their uncertainty. The truth lies between the two ends nine times in ten."""

from typing import NamedTuple

import numpy as np

from rowcall.learning.arrays import Floats

END_DEVIATIONS = 1.645
"""From the middle of a normal distribution to either end."""


class Range(NamedTuple):
    low: float
    likely: float
    high: float


class ErrorRates(NamedTuple):
    """For each group of rows, in three cases: few errors in all, the median, and many."""

    low: Floats
    likely: Floats
    high: Floats

    @classmethod
    def certain(cls, rates: Floats) -> ErrorRates:
        return cls(rates, rates, rates)

    def joined(self, other: ErrorRates) -> ErrorRates:
        """With the other's groups after these. Their ends coincide, which errs on the wide side."""
        return ErrorRates(*map(np.append, self, other, strict=True))
