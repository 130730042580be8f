"""The labels under audit and the order of the draws. Written once for each audit.

Rows are counted from the first of the audit's batch.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.nouns import Standing
from rowcall.learning.arrays import Floats, Ints, SavedState, no_rows
from rowcall.learning.audit.scores import GRADES, Scores, grades
from rowcall.learning.models.top_classes import Classes, Shares, all_classes, top_classes
from rowcall.learning.task import KnownLabels, LabeledRows

_ORDER_STREAM = 1


@dataclass(frozen=True)
class Snapshot:
    """The label of every row that no person has checked, and the model's of the others."""

    classes: Classes
    """Each row's label, and then its likeliest other classes."""
    probabilities: Shares
    self_labeled: NDArray[np.bool_]
    grades: NDArray[np.uint8]
    """Each row's stratum."""

    @classmethod
    def take(
        cls, blocks: Iterable[Scores], known: KnownLabels, given_grades: NDArray[np.uint8]
    ) -> Snapshot:
        """`given_grades` are those of the unverified labels, which stay on their rows."""
        given, parts, done = known.unverified, [], 0
        for scores in blocks:
            own, labels = given.within(range(done, done + len(scores.labels))), scores.labels.copy()
            labels[own.rows] = own.labels
            parts.append(_compact(scores, labels))
            done += len(labels)
        snapshot = cls(*map(np.concatenate, zip(*parts, strict=True)))
        snapshot.grades[given.rows] = GRADES + given_grades
        return snapshot

    @property
    def labels(self) -> NDArray[np.int16]:
        return self.classes[:, 0]

    def chances(self, rows: Ints | slice, class_count: int) -> Floats:
        return all_classes(self.classes[rows], self.probabilities[rows], class_count)

    def scores(self, first_row: int, class_count: int, block: int) -> Iterator[Scores]:
        for first in range(0, len(self.classes), block):
            rows = slice(first, first + block)
            probabilities = self.chances(rows, class_count)
            labels = self.labels[rows].astype(np.int64)
            yield Scores(first_row + first, labels, probabilities, self.self_labeled[rows])


def _compact(scores: Scores, labels: Ints) -> tuple[NDArray[Any], ...]:
    kept = top_classes(scores.probabilities, first=labels)
    return *kept, scores.self_labeled, grades(labels, scores.probabilities)


@dataclass(frozen=True)
class Frozen(Snapshot):
    order: NDArray[np.int32]
    """The rows that were open at the freeze, in the order of their draws."""
    places: NDArray[np.int32]
    """Each row's place in the order, or -1."""
    grade_counts: Floats
    """Of the rows in the order, by stratum."""
    grade_weights: Floats
    stake_shares: Floats
    is_sure: NDArray[np.bool_]
    """The strata in which an answer that shows an error gets a second look."""
    label_counts: Ints
    """The frozen labels by class."""
    minority: Ints
    """The table's rows outside its largest class, and all its rows. They fix the default target."""
    sought: Ints = field(default_factory=no_rows)
    """In an audit of recall, the one class whose rows are the errors."""

    @property
    def is_by_count(self) -> bool:
        """An audit of recall that only states what the answers so far amount to."""
        return bool(len(self.sought)) and not len(self.order)

    def is_error(self, answers: LabeledRows, known: KnownLabels) -> NDArray[np.bool_]:
        if not len(self.sought):
            return np.asarray(answers.labels != self.labels[answers.rows])
        # Which "no" gets a look is not fixed at the freeze, so the test goes by the first answer.
        was_no = np.isin(answers.rows, known.standing(Standing.OVERTURNED))
        return np.isin(answers.labels, self.sought) & ~was_no

    def class_sizes(self, known: KnownLabels) -> Ints:
        return class_sizes(self.label_counts, self.labels, known)

    def minority_share(self, corrected: int) -> Fraction:
        """If the table seemed to have one class, each correction since is a row of another."""
        outside, rows = self.minority.tolist()
        return Fraction(outside or corrected, rows)

    def saved(self) -> SavedState:
        return vars(self)


def class_sizes(label_counts: Ints, labels: NDArray[np.int16], known: KnownLabels) -> Ints:
    """With each row's known label in place of the frozen one."""
    replaced, given = (
        np.bincount(each, minlength=len(label_counts))
        for each in (labels[known.rows], known.labels)
    )
    return label_counts - replaced + given


def draw_order(rows: Ints, weights: Floats, seed: int, audit: int) -> NDArray[np.int32]:
    """Each next row is drawn from the rest in proportion to its weight, afresh for each audit."""
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(_ORDER_STREAM, audit)))
    return rows[np.argsort(rng.exponential(size=len(rows)) / weights)].astype(np.int32)


def places_in(order: NDArray[np.int32], size: int) -> NDArray[np.int32]:
    places = np.full(size, -1, dtype=np.int32)
    places[order] = np.arange(len(order))
    return places
