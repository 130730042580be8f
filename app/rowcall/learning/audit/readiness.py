"""While a method is labeling: how accurate the table seems, and whether to audit it now."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.audit import Outlook
from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.scores import per_grade
from rowcall.learning.audit.target import Target
from rowcall.learning.task import Task

SAMPLE_ROWS = 2_000
LARGEST_SAMPLE = 16_000
FEWEST_MINORITY_ROWS = 40
FEWEST_CHECKED = 50
UNSURE_LABELS = 100
"""Up to this many labels, plans assume twice the odds of an error: an early start costs most."""
LONGEST_AUDIT = 3
"""In multiples of the labels so far. The longer an audit, the more a wrong forecast costs."""
SEARCH_ROWS = 299
"""So many random rows show a class of 1% with 95% probability."""
_SAMPLE_STREAM = 2

Grader = Callable[[Ints], tuple[Ints, NDArray[np.uint8]]]
"""Rows to the model's labels and grades of doubt."""


@dataclass(frozen=True)
class Estimate:
    rows: int
    target: Target
    unasked: Unasked
    labels: int
    audit: int
    """The number that the next audit would have."""

    @property
    def is_blocked(self) -> bool:
        """Skipped rows alone are more than the target allows."""
        return self.unasked.allowance < 0

    @property
    def is_exhausted(self) -> bool:
        return not self.is_blocked and self.unasked.exhaustive_length == 0

    @cached_property
    def _planned(self) -> Unasked:
        rates = self.unasked.error_rates
        caution = 1 + UNSURE_LABELS / max(self.labels, UNSURE_LABELS)
        return replace(self.unasked, error_rates=caution * rates / (1 + (caution - 1) * rates))

    @cached_property
    def _now(self) -> float:
        return self._planned.audit_length(self.audit)

    @cached_property
    def _later(self) -> float:
        return self._planned.cost_with_training(self.audit, self.labels)

    def favours_audit(self, checked: int) -> bool:
        """Whether more training would cost more answers than it saves."""
        return (
            checked >= FEWEST_CHECKED
            and self._now < self._later
            and self._now <= LONGEST_AUDIT * self.labels
        )

    def outlook(self) -> Outlook:
        skipped = self.target.allowance - self.unasked.allowance
        return Outlook(
            estimated_accuracy=1 - (self.unasked.errors + skipped) / self.rows,
            target_accuracy=self.target.accuracy,
            is_target_trivial=self.target.is_trivial,
            answers_left=None if self.is_blocked else math.ceil(min(self._now, self._later)),
        )


class Sample:
    """The rows in one fixed random order, so that estimates do not jump from round to round."""

    def __init__(self, task: Task) -> None:
        self._task = task
        seed = np.random.SeedSequence(task.seed, spawn_key=(_SAMPLE_STREAM,))
        self._rows = np.random.default_rng(seed).permutation(len(task.pool))

    def tally(
        self, grade: Grader, is_open: NDArray[np.bool_], is_thorough: bool
    ) -> tuple[Floats, Floats]:
        """Estimate the largest class's size, and the open rows of each grade."""
        rows, classes = self._rows[is_open[self._rows]], self._task.class_count
        labels, graded = grade(rows[:SAMPLE_ROWS])
        # The default target rests on the rows outside the largest class, which may be few.
        while (
            is_thorough
            and len(labels) < min(len(rows), LARGEST_SAMPLE)
            and len(labels) - np.bincount(labels).max() < FEWEST_MINORITY_ROWS
        ):
            more_labels, more_graded = grade(rows[len(labels) : 2 * len(labels)])
            labels, graded = np.append(labels, more_labels), np.append(graded, more_graded)
        scale = len(rows) / max(len(labels), 1)
        sizes = scale * np.bincount(labels, minlength=classes)
        return sizes, scale * per_grade(graded)
