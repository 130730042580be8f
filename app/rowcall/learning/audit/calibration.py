"""Error rates for each grade of doubt, from predictions made before their answers were known.

They steer the audit's start and weights, and the estimates. No proof rests on them.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rowcall.learning.audit.scores import LOG_ODDS, per_grade
from rowcall.learning.method import Answers, Floats, Ints, SavedState, no_rows

MOST_GUESSES = 4_000
PRIOR = np.array([0.0, 0.9])
"""The shift and slope of the log odds before any check: sure rows are less sure than they say."""
PRIOR_STRENGTH = np.array([3.0, 30.0])
SHORTEST_MEMORY = 40
MEMORY_SHARE = 0.3


@dataclass(frozen=True)
class Record:
    """How many predictions of each grade were checked, and how many were wrong."""

    checked: Floats
    wrong: Floats

    def __add__(self, other: "Record") -> "Record":
        return Record(self.checked + other.checked, self.wrong + other.wrong)

    def error_rates(self) -> Floats:
        """A logistic fit by Newton's method, in short steps so that it cannot overshoot."""
        terms = np.column_stack([np.ones(len(LOG_ODDS)), LOG_ODDS])
        line = PRIOR
        for _ in range(30):
            rates = expit(terms @ line)
            slope = terms.T @ (self.wrong - self.checked * rates) - PRIOR_STRENGTH * (line - PRIOR)
            bend = (terms.T * self.checked * rates * (1 - rates)) @ terms + np.diag(PRIOR_STRENGTH)
            step = np.linalg.solve(bend, slope)
            size = np.abs(terms @ step).max()
            line = line + step / max(1, size / 2)
            if size < 0.01:
                break
        return np.asarray(expit(terms @ line))


@dataclass(frozen=True)
class Guesses:
    """The last prediction for each row that was put to people, oldest first."""

    rows: Ints = field(default_factory=no_rows)
    labels: Ints = field(default_factory=no_rows)
    grades: NDArray[np.uint8] = field(default_factory=lambda: np.empty(0, dtype=np.uint8))

    def saved(self) -> SavedState:
        return vars(self)

    def with_new(self, new: "Guesses") -> "Guesses":
        kept = ~np.isin(self.rows, new.rows)
        return Guesses(
            np.append(self.rows[kept], new.rows)[-MOST_GUESSES:],
            np.append(self.labels[kept], new.labels)[-MOST_GUESSES:],
            np.append(self.grades[kept], new.grades)[-MOST_GUESSES:],
        )

    def count_answered(self, answers: Answers) -> int:
        return int(np.isin(self.rows, answers.rows).sum())

    def record(self, answers: Answers) -> Record:
        """Older guesses count for less, since a model that knew less made them."""
        asked = np.flatnonzero(np.isin(answers.rows, self.rows))
        _, mine, theirs = np.intersect1d(self.rows, answers.rows[asked], return_indices=True)
        wrong = self.labels[mine] != answers.labels[asked[theirs]]
        age = len(mine) - 1 - np.argsort(np.argsort(mine))
        weights = np.exp(-age / max(SHORTEST_MEMORY, MEMORY_SHARE * len(answers.rows)))
        graded = self.grades[mine]
        return Record(per_grade(graded, weights), per_grade(graded, weights * wrong))
