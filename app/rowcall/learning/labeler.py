"""A method as the loop drives it: one step, and that step's labels for any rows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.method_settings.base import MethodSettings
from rowcall.learning.arrays import Floats, Ints, SavedState, no_rows
from rowcall.learning.audit.scores import Scores, grades
from rowcall.learning.methods.base import Method, Step, StepInput
from rowcall.learning.methods.registry import MethodSpec
from rowcall.learning.task import KnownLabels, Task

SHORTLIST_ROWS = 12_000
SCORING_BLOCK = 16_384


def open_rows(size: int, known: KnownLabels) -> NDArray[np.bool_]:
    is_open = np.ones(size, dtype=bool)
    is_open[known.rows] = is_open[known.skipped] = False
    return is_open


class Labeler:
    def __init__(self, task: Task, spec: MethodSpec, settings: MethodSettings) -> None:
        self._task = task
        self._new_method = partial(spec.build, task, settings)
        self._method = self._new_method()
        self._ranks_rows = not spec.is_stream
        self._confidence: Floats | None = None

    def step(self, known: KnownLabels, state: SavedState, queue_size: int) -> Step:
        return self._step(self._method, known, state, queue_size)

    def repeat(self, known: KnownLabels, state: SavedState, queue_size: int) -> Step:
        """An earlier step again. It may run in any thread, so it has a method of its own."""
        return self._step(self._new_method(), known, state, queue_size)

    def score(self, step: Step) -> Iterator[Scores]:
        if step.scorer is None:
            return
        size = len(self._task.pool)
        confidence = np.empty(size, dtype=np.float32)
        for first in range(0, size, SCORING_BLOCK):
            rows = np.arange(first, min(first + SCORING_BLOCK, size))
            labels, probabilities, is_own = self._predict(step, rows)
            confidence[rows] = probabilities.max(axis=1)
            yield Scores(first, labels, probabilities, is_own)
        self._confidence = confidence

    def grade(self, step: Step, rows: Ints) -> tuple[Ints, NDArray[np.uint8]]:
        if not len(rows):
            return no_rows(), np.empty(0, dtype=np.uint8)
        labels, probabilities, _ = self._predict(step, rows)
        return labels, grades(labels, probabilities)

    def _predict(self, step: Step, rows: Ints) -> tuple[Ints, Floats, NDArray[np.bool_]]:
        """The labels, the probabilities, and which labels the method gave itself."""
        assert step.scorer is not None
        probabilities = step.scorer(self._task.pool.features(rows))
        own = np.full(len(self._task.pool), -1, dtype=np.int16)
        own[step.self_rows] = step.self_labels
        is_own = own[rows] >= 0
        return np.where(is_own, own[rows], probabilities.argmax(axis=1)), probabilities, is_own

    def _step(self, method: Method, known: KnownLabels, state: SavedState, queue_size: int) -> Step:
        is_open, candidates = open_rows(len(self._task.pool), known), no_rows()
        if self._ranks_rows:
            candidates = self._shortlist(np.flatnonzero(is_open), queue_size, len(known.rows))
        step = method.step(StepInput(known, candidates, queue_size, state))
        return step if is_open.any() else replace(step, ended="No row is left to ask about.")

    def _shortlist(self, rows: Ints, queue_size: int, answered: int) -> Ints:
        """On a large table: the least sure rows of the last full scoring, and a random third."""
        size = max(SHORTLIST_ROWS, 3 * queue_size)
        if len(rows) <= size:
            return rows
        rng = np.random.default_rng([self._task.seed, answered])
        priority = rng.random(len(rows))
        if self._confidence is not None:
            doubtful = 2 * size // 3
            priority[np.argpartition(self._confidence[rows], doubtful)[:doubtful]] = -1
        return np.sort(rows[np.argpartition(priority, size)[:size]])
