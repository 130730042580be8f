"""A model's labels for rows, and how sure it is of each."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Floats, Ints

LOG_ODDS = np.arange(-12, 2.5, 0.5)
"""The grades of doubt: the log odds of the best other class against the label."""
GRADES = len(LOG_ODDS)
IS_OF_THE_MODEL = np.arange(2 * GRADES) < GRADES
"""For each of an audit's strata: the grades of the model's labels, then of unverified ones."""


@dataclass(frozen=True)
class Scores:
    """The model's labels for a run of consecutive rows."""

    first_row: int
    labels: Ints
    probabilities: Floats
    self_labeled: np.ndarray

    @property
    def confidence(self) -> Floats:
        return np.take_along_axis(self.probabilities, self.labels[:, None], axis=1)[:, 0]


def grade_of(log_odds: Floats) -> NDArray[np.uint8]:
    """The nearest position in LOG_ODDS. Rows of one grade share an error rate and a weight."""
    edges = (LOG_ODDS[1:] + LOG_ODDS[:-1]) / 2
    return np.asarray(np.searchsorted(edges, log_odds), dtype=np.uint8)


def grades(labels: Ints, probabilities: Floats) -> NDArray[np.uint8]:
    rows, others = np.arange(len(labels)), np.nan_to_num(probabilities).astype(np.float64) + 1e-9
    own = others[rows, labels]
    others[rows, labels] = 1e-9
    return grade_of(np.log(others.max(axis=1) / own))


def per_grade(graded: NDArray[np.uint8], weights: Floats | None = None) -> Floats:
    return np.bincount(graded, weights, minlength=len(LOG_ODDS)).astype(np.float64)


def per_stratum(strata: NDArray[np.uint8]) -> Floats:
    return np.bincount(strata, minlength=2 * GRADES).astype(np.float64)
