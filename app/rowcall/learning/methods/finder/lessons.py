"""The rows that the ranker learns from, split into folds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.features.table import Features
from rowcall.learning.models.training import MOST_CELLS, MOST_ROWS, fold_numbers
from rowcall.learning.task import LabeledRows, Task

FOLDS = 4
"""More take time in proportion. With fewer, a held-out score comes from a much weaker model."""
MOST_ANSWERS, MOST_FILED = (2_000, 5_000), (1_000, 2_000)
"""In the class and outside it. They bound a round's time, and a wide table gets fewer."""
PRESUMED_ROWS = 300
"""Unlabeled rows that each fold takes to be outside the class. More hide more of its rows."""

Member = Callable[[Features], Floats]
"""Features to scores of shape (rows, opinions). The higher, the likelier a row is in the class."""


@dataclass(frozen=True)
class Lesson:
    """What one fold's members learn from."""

    features: Features
    is_sought: NDArray[np.bool_]
    is_presumed: NDArray[np.bool_]
    usual: Features
    """A random sample of the table, without the labeled rows of this lesson."""
    seed: int


@dataclass(frozen=True)
class Lessons:
    rows: Ints
    """Shuffled within each group."""
    is_sought: NDArray[np.bool_]
    is_filed: NDArray[np.bool_]
    stands_for: Floats
    """How many labels, since the larger groups are sampled."""
    unlabeled: Ints
    """Shuffled."""

    @classmethod
    def of(
        cls, task: Task, answers: LabeledRows, filed: LabeledRows, unlabeled: Ints, seed: int
    ) -> Lessons:
        rng, groups = np.random.default_rng(seed), []
        room = min(1, MOST_CELLS / MOST_ROWS / task.pool.features(no_rows()).dense.shape[1])
        for labeled, is_filed, limits in (
            (answers, False, MOST_ANSWERS),
            (filed, True, MOST_FILED),
        ):
            for is_sought, most in zip((True, False), limits, strict=True):
                every = labeled.rows[(labeled.labels == task.sought) == is_sought]
                kept = rng.permutation(every)[: round(room * most)]
                columns = is_sought, is_filed, len(every) / max(len(kept), 1)
                groups.append([kept, *(np.full(len(kept), each) for each in columns)])
        rows, sought, of_file, stands_for = map(np.concatenate, zip(*groups, strict=True))
        presumed = rng.choice(unlabeled, min(len(unlabeled), FOLDS * PRESUMED_ROWS), replace=False)
        return cls(rows, sought, of_file, stands_for, presumed)

    def folds(self, task: Task, usual: Features, seed: int) -> Iterator[Lesson]:
        """Each labeled row is left out of one fold, and each presumed row is in only one."""
        features = task.pool.features(np.append(self.rows, self.unlabeled))
        is_sought = np.pad(self.is_sought, (0, len(self.unlabeled)))
        is_presumed = np.arange(len(features)) >= len(self.rows)
        numbers = fold_numbers(is_sought.astype(np.int64), FOLDS)
        for fold in range(FOLDS):
            own = (numbers == fold) == is_presumed
            is_new = ~np.isin(np.asarray(usual.rows), self.rows[own[~is_presumed]])
            unseen = usual[is_new] if is_new.any() else usual
            yield Lesson(features[own], is_sought[own], is_presumed[own], unseen, seed + fold)
