"""The record of predictions made before their answers were known, by grade of doubt.

It steers the audit's start and weights, and the estimates. No proof rests on it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.audit.ranges import END_DEVIATIONS, ErrorRates
from rowcall.learning.audit.scores import LOG_ODDS, per_grade
from rowcall.learning.models.out_of_sample import OutOfSample
from rowcall.learning.task import LabeledRows

MOST_PREDICTIONS = 4_000
SHORTEST_MEMORY = 40
MEMORY_SHARE = 0.3


@dataclass(frozen=True)
class ErrorCounts:
    """How many predictions of each grade were checked, and how many were wrong."""

    checked: Floats
    wrong: Floats

    def __add__(self, other: ErrorCounts) -> ErrorCounts:
        return ErrorCounts(self.checked + other.checked, self.wrong + other.wrong)

    def log_likelihood(self, curves: Floats) -> Floats:
        """For each row of error rates."""
        right = self.checked - self.wrong
        return np.asarray(np.log(curves) @ self.wrong + np.log1p(-curves) @ right)

    def error_rates(self, prior: Floats, strength: Floats) -> ErrorRates:
        """A logistic fit by Newton's method, in short steps so that it cannot overshoot.

        `prior` is the shift and slope of the log odds before any check, and `strength` their
        precision. The ends are by Laplace's approximation.
        """
        terms = np.column_stack([np.ones(len(LOG_ODDS)), LOG_ODDS])
        line = prior
        for _ in range(30):
            rates = expit(terms @ line)
            slope = terms.T @ (self.wrong - self.checked * rates) - strength * (line - prior)
            bend = (terms.T * self.checked * rates * (1 - rates)) @ terms + np.diag(strength)
            step = np.linalg.solve(bend, slope)
            size = np.abs(terms @ step).max()
            line = line + step / max(1, size / 2)
            if size < 0.01:
                break
        reach = END_DEVIATIONS * np.sqrt((terms @ np.linalg.inv(bend) * terms).sum(axis=1))
        return ErrorRates(*(expit(terms @ line + end * reach) for end in (-1, 0, 1)))


def with_predictions(
    past: OutOfSample, rows: Ints, labels: Ints, grades: NDArray[np.uint8]
) -> OutOfSample:
    """The model's last label and grade for each row that was put to people."""
    return past.updated(rows, labels=labels, grades=grades)[-MOST_PREDICTIONS:]


def count_errors(past: OutOfSample, answers: LabeledRows) -> ErrorCounts:
    """Older predictions count for less, since a model that knew less made them."""
    own, theirs = past.checked(answers)
    wrong = past.values.get("labels", no_rows())[own] != answers.labels[theirs]
    age = len(own) - 1 - np.argsort(np.argsort(own))
    weights = np.exp(-age / max(SHORTEST_MEMORY, MEMORY_SHARE * len(answers)))
    graded = past.values.get("grades", no_rows())[own]
    return ErrorCounts(per_grade(graded, weights), per_grade(graded, weights * wrong))
