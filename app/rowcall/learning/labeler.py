"""A method as the loop drives it: one step, and that step's labels for any rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.method_settings.base import MethodSettings
from rowcall.learning.annotators.held_out import HeldOut
from rowcall.learning.arrays import Floats, Ints, SavedState, no_rows
from rowcall.learning.audit.scores import Scores, grades
from rowcall.learning.methods.base import Method, Step, StepInput
from rowcall.learning.methods.budget import BUDGET_SPENT, budget_left
from rowcall.learning.methods.registry import MethodSpec
from rowcall.learning.shortlist import Shortlist
from rowcall.learning.task import KnownLabels, Task

SCORING_BLOCK = 16_384


@dataclass(frozen=True)
class StepRequest:
    known: KnownLabels
    state: SavedState
    queue_size: int
    may_ask: NDArray[np.bool_]
    """The rows that are neither frozen nor skipped."""
    distrusted: Ints


class Labeler:
    def __init__(self, task: Task, spec: MethodSpec, settings: MethodSettings) -> None:
        self._task, self.spec = task, spec
        self.budget_left = partial(budget_left, task, settings)
        self._new_method = partial(spec.build, task, settings)
        self._method = self._new_method()
        self._shortlist = Shortlist(task)

    def step(self, request: StepRequest) -> Step:
        step, candidates = self._step(self._method, request)
        if step.scorer:
            self._shortlist.sweep(step.scorer, candidates, len(request.known.trusted))
        return step

    def repeat(self, request: StepRequest) -> Step:
        """An earlier step again. It may run in any thread, so it has a method of its own."""
        return self._step(self._new_method(), request)[0]

    def score(
        self, step: Step, batch: range, known: KnownLabels, held_out: HeldOut
    ) -> Iterator[Scores]:
        """The model has learned the labeled rows, so their probabilities are held-out ones."""
        if step.scorer is None:
            return
        labeled = np.sort(known.rows[held_out.has(known.rows)])
        urgency = np.empty(len(batch), np.float32)
        for first in batch[::SCORING_BLOCK]:
            rows = np.arange(first, min(first + SCORING_BLOCK, batch.stop))
            labels, probabilities, is_own = self.predict(step, rows)
            urgency[rows - batch.start] = self._shortlist.urgency_of(probabilities)
            own = labeled[slice(*np.searchsorted(labeled, [first, first + len(rows)]))]
            probabilities[own - first] = held_out.probabilities(own)
            yield Scores(first, labels, probabilities, is_own)
        self._shortlist.note(slice(batch.start, batch.stop), urgency)

    def grade(self, step: Step, rows: Ints) -> tuple[Ints, NDArray[np.uint8]]:
        labels, probabilities, _ = self.predict(step, rows)
        return labels, grades(labels, probabilities)

    def predict(self, step: Step, rows: Ints) -> tuple[Ints, Floats, NDArray[np.bool_]]:
        """The labels, the probabilities, and which labels the method gave itself."""
        assert step.scorer is not None
        if not len(rows):
            return no_rows(), np.empty((0, self._task.class_count)), np.empty(0, dtype=bool)
        probabilities = step.scorer(self._task.pool.features(rows))
        own = np.full(len(self._task.pool), -1, dtype=np.int16)
        own[step.self_rows] = step.self_labels
        is_own = own[rows] >= 0
        own[step.ruled.rows] = step.ruled.labels
        labels = np.where(own[rows] >= 0, own[rows], self._likeliest(probabilities))
        return labels, probabilities, is_own

    def _likeliest(self, probabilities: Floats) -> Ints:
        """The sought class must be likelier than all others together."""
        if (sought := self._task.sought) is None:
            return np.asarray(probabilities.argmax(axis=1))
        others = np.where(np.arange(self._task.class_count) == sought, -1, probabilities)
        return np.asarray(np.where(probabilities[:, sought] > 0.5, sought, others.argmax(axis=1)))

    def _step(self, method: Method, request: StepRequest) -> tuple[Step, Ints]:
        """With the rows that it ranked."""
        known, queue_size, candidates = request.known, request.queue_size, no_rows()
        is_open, is_closed = request.may_ask.copy(), ~request.may_ask
        # A search also ranks the rows that a file has labeled, since only a person finds one.
        done = known.rows if self._task.sought is None else known.trusted.rows
        is_open[done] = is_closed[done] = False
        if not self.spec.is_stream:
            candidates = self._shortlist.of(np.flatnonzero(is_open), queue_size, known)
        seen = replace(known, skipped=np.flatnonzero(is_closed))
        step = method.step(
            StepInput(seen, candidates, queue_size, request.state, request.distrusted)
        )
        step = replace(step, ruled=known.by_rule)
        if is_open.any():
            return step, candidates
        if not request.may_ask[known.unverified.rows].any():
            return replace(step, ended="No row is left to ask about."), candidates
        return replace(step, ended=None if self.budget_left(known) else BUDGET_SPENT), candidates
