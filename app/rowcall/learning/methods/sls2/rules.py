"""The paper's rules: which rows the members may label, and how much such a row weighs."""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Floats, Ints

RECENT_LABELS = 500
FILTER_FROM = 30
MOST_REPEATS = 4


@dataclass(frozen=True)
class Verdicts:
    """What the members make of a block of rows."""

    doubtful: NDArray[np.bool_]
    """Rows for a person. The others are candidates for a self-label."""
    labels: Ints
    top_support: Floats


def judge(supports: Floats, tau: float) -> Verdicts:
    """A row is a candidate when more than half of the members are confident, and those agree."""
    top, votes = supports.max(axis=2), supports.argmax(axis=2)
    confident = top > tau
    labels = votes[top.argmax(axis=0), np.arange(top.shape[1])]
    enough = confident.sum(axis=0) > ceil(len(supports) / 2)
    dissent = (confident & (votes != labels)).any(axis=0)
    return Verdicts(~enough | dissent, labels, top.max(axis=0))


def self_label_lambdas(top_support: Floats, tau: float, reduced: bool) -> Floats:
    return np.maximum(top_support / tau - reduced, 0)


class PriorFilter:
    """Keeps self-labels from swelling a class that already dominates the recent labels."""

    def __init__(self, recent_labels: Iterable[int], class_count: int) -> None:
        self._recent = deque(recent_labels, maxlen=RECENT_LABELS)
        self._counts = Counter(self._recent)
        self._class_count = class_count

    def accepts(self, label: int) -> bool:
        held = len(self._recent)
        return held < FILTER_FROM or self._counts[label] * self._class_count <= held

    def add(self, label: int) -> None:
        if len(self._recent) == RECENT_LABELS:
            self._counts[self._recent[0]] -= 1
        self._recent.append(label)
        self._counts[label] += 1


def online_bagging(lambdas: Floats, members: int, rng: np.random.Generator) -> Floats:
    """How often each member sees each row in an update, of shape (members, rows)."""
    counts = rng.poisson(lambdas, (members, len(lambdas)))
    return np.minimum(counts, MOST_REPEATS).astype(np.float32)


def first_bootstrap(labels: Ints, members: int, rng: np.random.Generator) -> Floats:
    """Poisson(1) counts of shape (members, rows) that leave each member a row of every class."""
    counts = rng.poisson(1, (members, len(labels))).astype(np.float32)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        lacking = np.flatnonzero(counts[:, rows].sum(axis=1) == 0)
        counts[lacking, rng.choice(rows, len(lacking))] = 1
    return counts
