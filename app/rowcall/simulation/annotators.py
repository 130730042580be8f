"""People who know the true labels, and slip at a given rate."""

from collections.abc import Sequence

import numpy as np

from rowcall.domain.looks import agreed, standing_of
from rowcall.domain.nouns import Source, Standing
from rowcall.learning.arrays import Ints
from rowcall.learning.task import Guesses, KnownLabels, LabeledRows, Task

MOST_LOOKS = 3


class Annotators:
    """A row that is asked again is answered afresh."""

    def __init__(
        self,
        task: Task,
        truth: Ints,
        error_rate: float,
        from_file: LabeledRows,
        guesses: Sequence[Guesses] = (),
    ) -> None:
        rng, shape = np.random.default_rng([task.seed, 1]), (MOST_LOOKS, len(truth))
        # Drawn in advance, so that a row gets the same slip whenever and however it is asked.
        slips = (rng.random(shape) < error_rate) * rng.integers(1, max(2, task.class_count), shape)
        self.opinions = (truth + slips) % task.class_count
        self._truth, self._from_file, self._guesses = truth, from_file, guesses
        self._rows = np.empty(0, dtype=np.int64)
        self._looks, self._labels, self._standings = np.zeros((3, len(truth)), dtype=np.int64)
        self.labeled_at = np.zeros(len(truth), dtype=np.int64)
        """For each row, the count of answers at which it got its present label."""

    @property
    def total(self) -> int:
        """Every answer counts, second looks too."""
        return int(self._looks.sum())

    @property
    def known(self) -> KnownLabels:
        rows = self._rows
        return KnownLabels(
            LabeledRows(rows, self._labels[rows]),
            {Source.IMPORTED: self._from_file.among(self._looks == 0)},
            standings={each: rows[self._standings[rows] == each] for each in Standing},
            guesses=self._guesses,
        )

    def start_with(self, rows: Ints) -> None:
        """True labels that are beyond doubt, as experiments in papers begin with."""
        self._rows = rows
        self._looks[rows], self._labels[rows] = 1, self._truth[rows]
        self._standings[rows], self.labeled_at[rows] = Standing.SETTLED, len(rows)

    def answer(self, rows: Ints) -> None:
        self._rows = np.append(self._rows, rows[self._looks[rows] == 0])
        for count, row in enumerate(rows, self.total + 1):
            self._looks[row] += 1
            given = self.opinions[: self._looks[row], row].tolist()
            if len(given) == 1 or agreed(given) != self._labels[row]:
                self.labeled_at[row] = count
            self._labels[row] = agreed(given)
            self._standings[row] = standing_of(given, has_look=len(given) > 1)


def file_labels(task: Task, truth: Ints, error_rate: float | None) -> LabeledRows:
    """One for every row, with that share a random wrong class. Without a rate, none."""
    if error_rate is None:
        return LabeledRows()
    rng = np.random.default_rng([task.seed, 2])
    is_wrong = rng.permutation(len(truth)) < round(error_rate * len(truth))
    shifts = is_wrong * rng.integers(1, max(2, task.class_count), len(truth))
    return LabeledRows(np.arange(len(truth)), (truth + shifts) % task.class_count)
