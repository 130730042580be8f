"""Predictions made before their rows had a label, which later labels can therefore judge."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Ints, SavedState, no_rows
from rowcall.learning.task import KnownLabels, LabeledRows


@dataclass(frozen=True)
class OutOfSample:
    """It holds no answers, so one that changes or goes needs no repair."""

    rows: Ints
    """Each once, the oldest prediction first."""
    values: SavedState
    """Named arrays, with an entry for each row along their first axis."""

    @classmethod
    def load(cls, state: SavedState) -> OutOfSample:
        values = {name: array for name, array in state.items() if name != "rows"}
        return cls(state.get("rows", no_rows()), values)

    def saved(self) -> SavedState:
        return {"rows": self.rows, **self.values}

    def __getitem__(self, index: NDArray[Any] | slice) -> OutOfSample:
        return OutOfSample.load({name: array[index] for name, array in self.saved().items()})

    def updated(self, rows: Ints, **values: NDArray[Any]) -> OutOfSample:
        """With these predictions at the end, in place of earlier ones for the same rows."""
        old = self[~np.isin(self.rows, rows)]
        joined = {
            name: np.concatenate([old.values.get(name, new[:0]), new])
            for name, new in values.items()
        }
        return OutOfSample(np.append(old.rows, rows), joined)

    def checked(self, known: KnownLabels | LabeledRows) -> tuple[Ints, Ints]:
        """For the rows that have a label by now: their places here, and among the labels."""
        labeled = np.flatnonzero(np.isin(known.rows, self.rows))  # Spares sorting all labels.
        _, own, theirs = np.intersect1d(self.rows, known.rows[labeled], return_indices=True)
        return own, labeled[theirs]
