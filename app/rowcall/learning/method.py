"""The one interface that every method has. Rows and classes are positions, counted from 0."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.nouns import AskReason
from rowcall.domain.rounds import RoundReport

if TYPE_CHECKING:
    from rowcall.learning.pool import Features, Pool

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]

SavedState = Mapping[str, NDArray[Any]]
"""Plain arrays, stored without pickle. Empty before the first round."""

Scorer = Callable[["Features"], Floats]
"""Features of n rows to probabilities of shape (n, classes).

It may run in another thread during later rounds, so those must not change it.
"""


def no_rows() -> Ints:
    return np.empty(0, dtype=np.int64)


@dataclass(frozen=True)
class Task:
    """What stays the same from round to round. A method is built anew when rows are appended."""

    pool: "Pool"
    class_count: int
    seed: int


@dataclass(frozen=True)
class Answers:
    """One label for each answered row, oldest first. Between rounds any may change or go."""

    rows: Ints
    labels: Ints
    imported: int = 0
    """How many of these came with the file. They cost no budget."""
    passed: Ints = field(default_factory=no_rows)
    """Rows that people skipped for good."""


@dataclass(frozen=True)
class Brief:
    """What a method is given for one round."""

    answers: Answers
    candidates: Ints
    """Rows worth ranking: all that may be asked or, on a large table, a shortlist of them."""
    queue_size: int
    state: SavedState


@dataclass(frozen=True)
class Step:
    """What a method decided in one round."""

    ask: Ints
    """The whole queue, best first: `queue_size` rows while the method has that many to ask."""
    scorer: Scorer | None
    """None only while there is no label to learn from."""
    state: SavedState
    report: RoundReport
    reason: AskReason = AskReason.DOUBT
    self_rows: Ints = field(default_factory=no_rows)
    """All self-labeled rows so far, each once, none of them answered."""
    self_labels: Ints = field(default_factory=no_rows)
    ended: str | None = None
    """Why the method will ask nothing more, in the user's words."""


class Method(Protocol):
    def step(self, brief: Brief) -> Step:
        """Run one round.

        The result depends on the task, the settings and the brief alone: fitted models on the
        instance are a cache. A second call with the returned state and the same answers gives the
        same result again, which is how a restarted worker gets its scorer back.
        """
