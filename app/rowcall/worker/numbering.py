"""The database counts rows from 1 and gives classes ids. `learning` counts both from 0."""

import numpy as np
from numpy.typing import ArrayLike

from rowcall.learning.arrays import Ints
from rowcall.learning.features.names import NamedClass
from rowcall.services.stores.classes import Classes

NO_CLASS = -1


def row_positions(rows: ArrayLike) -> Ints:
    return np.asarray(rows, dtype=np.int64) - 1


def row_numbers(positions: ArrayLike) -> list[int]:
    numbers: list[int] = (np.asarray(positions, dtype=np.int64) + 1).tolist()
    return numbers


class ClassIndex:
    """The classes in use, oldest first."""

    def __init__(self, classes: Classes) -> None:
        self.ids = sorted(each.id for each in classes.active)
        self.names = [classes.names[each] for each in self.ids]
        self.named = [NamedClass(classes.names[n], classes.all[n].description) for n in self.ids]
        self.sought_id = classes.sought
        self.sought = self.ids.index(classes.sought) if classes.sought else None
        self._all_ids = sorted(classes.all)
        heirs = map(classes.counts_as.get, self._all_ids)
        self._positions = np.array([self.ids.index(each) if each else NO_CLASS for each in heirs])

    def positions(self, class_ids: ArrayLike) -> Ints:
        """A merged class has its heir's position, and a retired one has NO_CLASS."""
        return np.asarray(self._positions[np.searchsorted(self._all_ids, class_ids)], np.int64)

    def ids_at(self, positions: Ints) -> Ints:
        return np.asarray(self.ids, dtype=np.int64)[positions]
