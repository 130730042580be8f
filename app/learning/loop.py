"""The loop through which both the worker and the simulator drive a method."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from app.domain.method_settings.base import MethodSettings
from app.learning.method import Answers, Brief, Floats, Ints, SavedState, Step, Task
from app.learning.methods.registry import METHODS

SHORTLIST_ROWS = 12_000
SCORING_BLOCK = 16_384


@dataclass(frozen=True)
class Scores:
    """The model's labels for a run of consecutive rows."""

    first_row: int
    labels: Ints
    probabilities: Floats
    self_labeled: np.ndarray

    @property
    def confidence(self) -> Floats:
        return np.take_along_axis(self.probabilities, self.labels[:, None], axis=1)[:, 0]


class Loop:
    def __init__(self, task: Task, method: str, settings: MethodSettings) -> None:
        self.task = task
        self._method = METHODS[method](task, settings)
        self._confidence: Floats | None = None

    def advance(self, answers: Answers, state: SavedState, queue_size: int) -> Step:
        """Learn from the answers and choose the next rows to ask about."""
        is_open = np.ones(len(self.task.pool), dtype=bool)
        is_open[answers.rows] = is_open[answers.passed] = False
        candidates = self._shortlist(np.flatnonzero(is_open), queue_size, len(answers.rows))
        step = self._method.step(Brief(answers, candidates, queue_size, state))
        return step if is_open.any() else replace(step, ended="No row is left to ask about.")

    def score(self, step: Step) -> Iterator[Scores]:
        """Label every row, a block at a time, so that memory does not grow with the table."""
        if step.scorer is None:
            return
        size = len(self.task.pool)
        own = np.full(size, -1)
        own[step.self_rows] = step.self_labels
        confidence = np.empty(size, dtype=np.float32)
        for first in range(0, size, SCORING_BLOCK):
            rows = np.arange(first, min(first + SCORING_BLOCK, size))
            probabilities = step.scorer(self.task.pool.features(rows))
            confidence[rows] = probabilities.max(axis=1)
            is_own = own[rows] >= 0
            labels = np.where(is_own, own[rows], probabilities.argmax(axis=1))
            yield Scores(first, labels, probabilities, is_own)
        self._confidence = confidence

    def _shortlist(self, rows: Ints, queue_size: int, answered: int) -> Ints:
        """On a large table: the least sure rows of the last full scoring, and a random third."""
        size = max(SHORTLIST_ROWS, 6 * queue_size)
        if len(rows) <= size:
            return rows
        rng = np.random.default_rng([self.task.seed, answered])
        priority = rng.random(len(rows))
        if self._confidence is not None:
            doubtful = 2 * size // 3
            priority[np.argpartition(self._confidence[rows], doubtful)[:doubtful]] = -1
        return np.sort(rows[np.argpartition(priority, size)[:size]])
