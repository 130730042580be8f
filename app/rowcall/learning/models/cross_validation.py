"""Class probabilities for labeled rows, from models that have not seen those rows."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.models.ensemble import Ensemble
from rowcall.learning.models.training import Examples, fold_numbers, training_rows
from rowcall.learning.task import KnownLabels, LabeledRows, Task

FEWEST_LABELS = 20
"""A model of fewer judges nothing."""
FEWEST_OF_A_CLASS = 5
"""A model cannot judge a class that it has barely seen, and would doubt every rare one."""
BLENDS = np.linspace(0, 1, 5)
JUDGED_ANSWERS = 2_000
BLOCK_ROWS = 16_384

RowScorer = Callable[[Ints], Floats]
"""Rows to their class probabilities."""
CrossValidator = Callable[[Task, KnownLabels], RowScorer]


def in_blocks(scorer: RowScorer, rows: Ints) -> Iterator[tuple[slice, Floats]]:
    for first in range(0, len(rows), BLOCK_ROWS):
        block = slice(first, first + BLOCK_ROWS)
        yield block, scorer(rows[block])


class CrossValidation:
    """A model of all labels, blended with one of the trusted answers as far as those favour it.

    The second matters when a file's labels are mostly wrong, or wrong in one way throughout.
    """

    def __init__(self, task: Task, known: KnownLabels) -> None:
        self._known = known
        self._all = _Folds(task, known.trusted, known.unverified)
        self._trusted = _Folds(task, known.trusted)
        answered = np.bincount(known.trusted.labels, minlength=task.class_count)
        self._is_answered = answered >= FEWEST_OF_A_CLASS

    def __call__(self, rows: Ints) -> Floats:
        of_all = self._all(rows)
        if not self._blend:
            return of_all
        return (1 - self._blend) * of_all + self._blend * self._of_trusted(rows, of_all)

    def _of_trusted(self, rows: Ints, of_all: Floats) -> Floats:
        """The answers decide only among the classes that they know, as they may be of few."""
        own = self._trusted(rows) * self._is_answered
        share = (of_all * self._is_answered).sum(axis=1) / own.sum(axis=1)
        return np.where(self._is_answered, own * share[:, None], of_all)

    @cached_property
    def _blend(self) -> float:
        trusted, is_few = self._known.trusted, self._is_answered.sum() < 2
        if is_few or len(trusted) < FEWEST_LABELS or not len(self._known.unverified):
            return 0
        judged = trusted[np.arange(len(trusted))[-JUDGED_ANSWERS:]]
        of_all, own = self._all(judged.rows), (np.arange(len(judged)), judged.labels)
        of_trusted = self._of_trusted(judged.rows, of_all)
        blended = np.outer(1 - BLENDS, of_all[own]) + np.outer(BLENDS, of_trusted[own])
        return float(BLENDS[np.log(blended).sum(axis=1).argmax()])


class _Folds:
    """Each model is fitted when it is first needed. A row that none learns from gets the first."""

    def __init__(self, task: Task, *groups: LabeledRows) -> None:
        self._task, self._groups = task, groups
        self._models: dict[int, Ensemble] = {}

    def __call__(self, rows: Ints) -> Floats:
        probabilities = np.empty((len(rows), self._task.class_count), dtype=np.float32)
        examples, fold_of_example, fold_of_row = self._split
        for fold in np.unique(fold_of_row[rows]).tolist():
            if fold not in self._models:
                self._models[fold] = Ensemble(self._task, examples[fold_of_example != fold])
            own = fold_of_row[rows] == fold
            probabilities[own] = self._models[fold](self._task.pool.features(rows[own]))
        return probabilities

    @cached_property
    def _split(self) -> tuple[Examples, Ints, Ints]:
        rows, labels = training_rows(self._task, *((g.rows, g.labels) for g in self._groups))
        fold_of_row = np.zeros(len(self._task.pool), dtype=np.int64)
        fold_of_row[rows] = fold_numbers(labels)
        examples = Examples(self._task.pool.features(rows).dense, labels)
        return examples, fold_of_row[rows], fold_of_row
