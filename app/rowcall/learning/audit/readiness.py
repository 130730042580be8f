"""While a method is labeling: how accurate the table seems, and whether to audit it now."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.audit import Outlook
from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.audit.calibration import ErrorCounts
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.outlook import FEWEST_CHECKED, outlook_for, says_enough
from rowcall.learning.audit.ranges import Range
from rowcall.learning.audit.scores import per_grade
from rowcall.learning.audit.target import Target
from rowcall.learning.task import Task

SAMPLE_ROWS = 2_000
LARGEST_SAMPLE = 16_000
FEWEST_MINORITY_ROWS = 40
MOST_WRONG = 0.6
"""While more of its questions find an error, a model is also wrong where it is sure. Tuned."""
LONGEST_AUDIT = 3
"""In multiples of the labels so far. The longer an audit, the more a wrong forecast costs."""
LONG_AUDIT, LONG_AUDIT_MARGIN = 0.1, 1.15
"""An audit that draws this share of the open rows mends errors much as training does, so it may
start while it looks a little dearer. Tuned on recorded runs of four noisy tables."""
LITTLE_RISK = 0.45
"""The most of the answers so far that such an audit may cost: early estimates can be too low."""
_SAMPLE_STREAM = 2

Grader = Callable[[Ints], tuple[Ints, NDArray[np.uint8]]]
"""Rows to the model's labels and grades of doubt."""


@dataclass(frozen=True)
class Estimate:
    rows: int
    target: Target
    unasked: Unasked
    labels: int
    """All that the model learned from, in these rows or others."""
    answers: int
    """Of those, the trusted ones."""
    record: ErrorCounts
    """Of the model's labels."""
    rechecks: ErrorCounts
    """Of unverified labels, where many errors are only a sign of well-chosen questions."""
    audit: int
    """The attempt that the next audit would be."""

    @property
    def is_blocked(self) -> bool:
        """Skipped rows alone are more than the target allows."""
        return self.unasked.allowance < 0

    @property
    def is_exhausted(self) -> bool:
        return not self.is_blocked and self.unasked.exhaustive_length == 0

    @property
    def favours_audit(self) -> bool:
        """Whether more training would cost more answers than it saves."""
        checked = float(self.record.checked.sum())
        is_erring = self.record.wrong.sum() > MOST_WRONG * max(checked, FEWEST_CHECKED)
        if is_erring or (self.record + self.rechecks).checked.sum() < FEWEST_CHECKED:
            return False
        now, later = self._costs(self.unasked)
        is_long = LONG_AUDIT * self.unasked.counts.sum() <= now <= LITTLE_RISK * self.answers
        margin = LONG_AUDIT_MARGIN if is_long else 1
        return now < margin * later and now <= LONGEST_AUDIT * self.labels

    def outlook(self) -> Outlook:
        is_known = says_enough(self.rows, self.unasked, self.answers, self.record + self.rechecks)
        left = None
        if is_known and not self.is_blocked:
            left = Range(*(min(self._costs(case)) for case in self.unasked.cases))
        return outlook_for(self.rows, self.target, self.unasked, left, is_known)

    def _costs(self, unasked: Unasked) -> tuple[float, float]:
        """Of an audit now, and of one after more training."""
        return unasked.audit_length(self.audit), unasked.cost_with_training(self.audit, self.labels)


class Sample:
    """The rows in one fixed random order, so that estimates do not jump from round to round."""

    def __init__(self, task: Task) -> None:
        self._task = task
        seed = np.random.SeedSequence(task.seed, spawn_key=(_SAMPLE_STREAM,))
        self._rows = np.random.default_rng(seed).permutation(len(task.pool))

    def tally(
        self, grade: Grader, is_open: NDArray[np.bool_], is_thorough: bool
    ) -> tuple[Floats, Floats]:
        """Estimate how many of the open rows the model gives each class, and each grade."""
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
        return scale * np.bincount(labels, minlength=classes), scale * per_grade(graded)
