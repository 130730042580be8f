"""Estimates with their uncertainty. The truth lies between the two ends nine times in ten."""

from typing import NamedTuple

import numpy as np

from rowcall.learning.arrays import Floats

END_DEVIATIONS = 1.645
"""From the middle of a normal distribution to either end."""
_BANDS = np.array([[0.02, 0.08], [0.4, 0.6], [0.92, 0.98]])
"""The quantiles of the number of errors over which each of the three cases is averaged."""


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

    @classmethod
    def of_posterior(cls, curves: Floats, errors: Floats, log_posterior: Floats) -> ErrorRates:
        """Over rows of rates. `errors` puts them in order."""
        order = np.argsort(errors, kind="stable")
        below = np.cumsum(np.exp(log_posterior[order] - log_posterior.max()))
        below = np.append(0, below / below[-1])
        weights = np.empty((len(_BANDS), len(order)))
        weights[:, order] = np.diff(below.clip(_BANDS[:, :1], _BANDS[:, 1:])) / np.diff(_BANDS)
        return cls(*weights @ curves)

    def joined(self, other: ErrorRates) -> ErrorRates:
        """With the other's groups after these. Their ends coincide, which errs on the wide side."""
        return ErrorRates(*map(np.append, self, other, strict=True))
