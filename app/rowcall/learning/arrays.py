"""The array types. Within `learning`, rows and classes are positions, counted from 0."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Matrix = NDArray[np.float32]

SavedState = Mapping[str, NDArray[Any]]
"""Plain arrays, stored without pickle. Empty before the first round."""


def no_rows() -> Ints:
    return np.empty(0, dtype=np.int64)


def unit_rows(rows: Floats) -> Matrix:
    """Scaled to length one. A row of almost no length stays that way."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return np.asarray(rows / np.maximum(lengths, 1e-3)[:, None], dtype=np.float32)


def distinct_rows(rows: Floats) -> tuple[Ints, Ints]:
    """Where each first appears, in that order, and how many copies of it there are."""
    kinds = pd.factorize(np.array([row.tobytes() for row in rows], dtype=object))[0]
    _, firsts, counts = np.unique(kinds, return_index=True, return_counts=True)
    return firsts, counts
