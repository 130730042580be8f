"""Annotators who know the true labels, and slip at a given rate."""

import numpy as np

from rowcall.domain.nouns import Source
from rowcall.learning.annotators.checking import check_answers, is_check_due
from rowcall.learning.annotators.consensus import Votes
from rowcall.learning.arrays import Ints, no_rows
from rowcall.learning.task import KnownLabels, LabeledRows, Task


class Annotators:
    """One answers the queue. With re-asking, a second answers the rows that the model doubts."""

    def __init__(self, task: Task, truth: Ints, imported: Ints, error_rate: float) -> None:
        rng, shape = np.random.default_rng([task.seed, 1]), (2, len(truth))
        # Drawn in advance, so that a row gets the same slip whenever and however it is asked.
        slips = (rng.random(shape) < error_rate) * rng.integers(1, max(2, task.class_count), shape)
        self._opinions = (truth + slips) % task.class_count
        self._opinions[0, imported] = truth[imported]
        self._task, self._imported = task, imported
        self._labels = self._opinions[0].copy()
        self._rows = self._reasked = no_rows()
        self._checked_at = 0

    @property
    def total(self) -> int:
        """Every answer counts, second ones too."""
        return len(self._imported) + len(self._rows) + len(self._reasked)

    @property
    def known(self) -> KnownLabels:
        answers = LabeledRows(self._rows, self._labels[self._rows])
        imported = LabeledRows(self._imported, self._labels[self._imported])
        return KnownLabels(answers, {Source.IMPORTED: imported})

    def answer(self, rows: Ints) -> None:
        self._rows = np.append(self._rows, rows)

    def reask(self, most: int) -> int:
        """As a live project does, when a check is due. Returns how many rows were asked."""
        answered = len(self._rows)
        if not is_check_due(answered, self._checked_at):
            return 0
        self._checked_at = answered
        doubted = check_answers(self._task, self.known, self._votes()).doubted_rows
        rows = doubted[~np.isin(doubted, self._reasked)][:most]
        if len(rows):
            self._reasked = np.append(self._reasked, rows)
            settled = check_answers(self._task, self.known, self._votes())
            self._labels[settled.combined_rows] = settled.combined_labels
        return len(rows)

    def _votes(self) -> Votes:
        rows = np.repeat(self._reasked, 2)
        annotators = np.arange(len(rows)) % 2
        return Votes(rows, annotators, self._opinions[annotators, rows])
