"""The array types. Within `learning`, rows and classes are positions, counted from 0."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Matrix = NDArray[np.float32]

SavedState = Mapping[str, NDArray[Any]]
"""Plain arrays, stored without pickle. Empty before the first round."""


def no_rows() -> Ints:
    return np.empty(0, dtype=np.int64)
