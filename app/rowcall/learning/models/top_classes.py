"""Class probabilities cut down to the likeliest few, so that a million rows can be saved."""

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Floats, Ints

KEPT_CLASSES = 5

Classes = NDArray[np.int16]
Shares = NDArray[np.float16]


def top_classes(probabilities: Floats, first: Ints | None = None) -> tuple[Classes, Shares]:
    """The likeliest first, or else each row's `first` and then its likeliest others."""
    rank = -np.nan_to_num(probabilities)
    if first is not None:
        rank[np.arange(len(rank)), first] = -np.inf
    classes = np.argsort(rank, axis=1, kind="stable")[:, :KEPT_CLASSES]
    kept = np.take_along_axis(probabilities, classes, axis=1)
    return classes.astype(np.int16), kept.astype(np.float16)


def share_of_others(kept: Shares, class_count: int) -> Floats:
    """The classes that were not kept share the rest of the probability."""
    rest = np.maximum(1 - kept.sum(axis=1, dtype=np.float32), 0)
    return np.asarray(rest / max(class_count - kept.shape[1], 1))


def all_classes(classes: Classes, kept: Shares, class_count: int) -> Floats:
    """Scaled to sum to 1 again, which half precision spoils."""
    probabilities = np.repeat(share_of_others(kept, class_count)[:, None], class_count, axis=1)
    np.put_along_axis(probabilities, classes.astype(np.int64), kept, axis=1)
    return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))
