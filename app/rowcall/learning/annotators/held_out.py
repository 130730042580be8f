"""What models make of the labeled rows without having seen their labels, from round to round."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Floats, Ints, SavedState
from rowcall.learning.models.cross_validation import (
    FEWEST_LABELS,
    FEWEST_OF_A_CLASS,
    CrossValidator,
    in_blocks,
)
from rowcall.learning.models.out_of_sample import OutOfSample
from rowcall.learning.models.top_classes import (
    Classes,
    Shares,
    all_classes,
    share_of_others,
    top_classes,
)
from rowcall.learning.task import KnownLabels, LabeledRows, Task

DOUBT = np.log(5)
"""A label is doubted when another class is five times as likely."""
MOST_ASKED = 10_000
"""They are saved again in every round."""
# Cross-validation takes five fits and a pass over all labels, so it waits for this many new
# answers: a number, a share of those at the last time, and a share of all labels.
NEW_ANSWERS, NEW_OF_ANSWERS, NEW_OF_LABELS = 10, 0.25, 0.01
_SMALLEST_SHARE = 1e-4

_GROUPS = _VALIDATED, _VALIDATED_AT, _ASKED = "validated", "validated at", "asked"


@dataclass(frozen=True)
class HeldOut:
    """A row's probabilities come from cross-validation, or else from before it was asked."""

    task: Task
    arrays: Mapping[str, SavedState]

    @classmethod
    def load(cls, task: Task, arrays: Mapping[str, SavedState]) -> HeldOut:
        return cls(task, {name: arrays[name] for name in _GROUPS if name in arrays})

    def with_asked(self, rows: Ints, probabilities: Floats) -> HeldOut:
        classes, shares = top_classes(probabilities)
        asked = self._group(_ASKED).updated(rows, classes=classes, shares=shares)[-MOST_ASKED:]
        return replace(self, arrays={**self.arrays, _ASKED: asked.saved()})

    def refreshed(
        self, known: KnownLabels, validate: CrossValidator, judges_answers: bool
    ) -> HeldOut:
        """Itself, unless labels lack probabilities or those that are judged have grown old."""
        if len(known.rows) < FEWEST_LABELS:
            return self
        answers = len(known.trusted)
        before = int(self.arrays.get(_VALIDATED_AT, {}).get("answers", 0))
        due = max(NEW_ANSWERS, NEW_OF_ANSWERS * before, NEW_OF_LABELS * len(known.rows))
        is_old = (judges_answers or len(known.unverified)) and answers - before >= due
        rows = known.rows if is_old else known.rows[~self.has(known.rows)]
        if not is_old and len(rows) < due and self.has(known.unverified.rows).all():
            return self
        blocks = in_blocks(validate(self.task, known), rows)
        kept = zip(*(top_classes(each) for _, each in blocks), strict=True)
        classes, shares = map(np.concatenate, kept)
        validated = self._group(_VALIDATED).updated(rows, classes=classes, shares=shares)
        at = {"answers": np.array(answers if len(rows) == len(known.rows) else before)}
        return replace(
            self, arrays={**self.arrays, _VALIDATED: validated.saved(), _VALIDATED_AT: at}
        )

    def has(self, rows: Ints) -> NDArray[np.bool_]:
        return self._table[0][rows] >= 0

    def probabilities(self, rows: Ints) -> Floats:
        """Of rows that it has."""
        places, classes, shares = self._table
        return all_classes(classes[places[rows]], shares[places[rows]], self.task.class_count)

    def doubt(self, labels: LabeledRows, known: KnownLabels) -> Floats:
        """The log odds of the best other class against each label. NaN where none can be given."""
        places, classes, shares = self._table
        is_judged = self.has(labels.rows) & can_judge(known, labels.labels)
        judged, doubt = labels[is_judged], np.full(len(labels), np.nan)
        if len(judged):
            classes, shares = classes[places[judged.rows]], shares[places[judged.rows]]
            doubt[is_judged] = log_odds_against(judged.labels, classes, shares, self.task)
        return doubt

    def _group(self, name: str) -> OutOfSample:
        return OutOfSample.load(self.arrays.get(name, {}))

    @cached_property
    def _table(self) -> tuple[Ints, Classes, Shares]:
        """Each row's place, or -1, among the classes and shares."""
        groups = [self._group(name) for name in (_ASKED, _VALIDATED) if name in self.arrays]
        places = np.full(len(self.task.pool), -1)
        if not groups:
            return places, *top_classes(np.empty((0, self.task.class_count)))
        first = 0
        for group in groups:
            places[group.rows] = np.arange(first, first := first + len(group.rows))
        classes, shares = (
            np.concatenate([group.values[name] for group in groups])
            for name in ("classes", "shares")
        )
        return places, classes, shares


def can_judge(known: KnownLabels, labels: Ints) -> NDArray[np.bool_]:
    return np.bincount(known.labels)[labels] >= FEWEST_OF_A_CLASS


def log_odds_against(labels: Ints, classes: Classes, shares: Shares, task: Task) -> Floats:
    is_own, kept = classes == labels[:, None], shares.astype(np.float32)
    own = np.where(is_own.any(1), (kept * is_own).sum(1), share_of_others(shares, task.class_count))
    best_other = (kept * ~is_own).max(axis=1)
    return np.asarray(np.log((best_other + _SMALLEST_SHARE) / (own + _SMALLEST_SHARE)))
