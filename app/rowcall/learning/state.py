"""What one round hands to the next, and a round's working copy of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.audit import AuditProgress, AuditRequest, Goal
from rowcall.learning.annotators.held_out import HeldOut
from rowcall.learning.arrays import Ints, SavedState, no_rows
from rowcall.learning.audit.batches import open_batches
from rowcall.learning.audit.calibration import with_predictions
from rowcall.learning.audit.frozen import Frozen
from rowcall.learning.audit.scores import GRADES
from rowcall.learning.labeler import StepRequest
from rowcall.learning.models.out_of_sample import OutOfSample
from rowcall.learning.task import KnownLabels, LabeledRows, Task

_FROZEN = "frozen "
_GUESSES, _GIVEN, _SEARCHED = "guesses", "given", "searched"
_LATE_ANSWERS = 2_000
"""So many of the rows that a search has queued may still be answered."""


@dataclass(frozen=True)
class LoopState:
    arrays: Mapping[str, SavedState] = field(default_factory=dict)
    """Named groups. One that has not changed is the same object, and one left out is gone."""
    audits: tuple[AuditProgress, ...] = ()
    """All that have begun, oldest first."""
    request: AuditRequest = AuditRequest.NONE

    def without_model(self) -> LoopState:
        """For when the classes, the columns or the method have changed."""
        kept = {name: each for name, each in self.arrays.items() if name.startswith(_FROZEN)}
        return replace(self, arrays=kept)


class Round:
    """One round's inputs, and the state as the round changes it."""

    def __init__(
        self, task: Task, known: KnownLabels, state: LoopState, queue_size: int, goal: Goal
    ) -> None:
        self.task, self.known, self.queue_size, self.goal = task, known, queue_size, goal
        self.arrays, self.request = dict(state.arrays), state.request
        self.audits = {each.number: each for each in state.audits}
        self.held_out = HeldOut.load(task, state.arrays)
        self.shortfalls: dict[int, str] = {}

    @property
    def seeks_certificate(self) -> bool:
        return self.goal.automatic or self.request != AuditRequest.NONE

    def is_stopped(self, batch: range) -> bool:
        return batch.stop <= self.goal.stopped_rows

    def is_estimated(self, is_wanted: bool) -> bool:
        """What the class names alone suggest is no ground for an estimate, or for a doubt."""
        return len(self.known.rows) > 0 and (is_wanted or self.seeks_certificate)

    @property
    def running(self) -> list[AuditProgress]:
        running = (each for each in self.audits.values() if each.is_running)
        return sorted(running, key=lambda each: each.rows.start)

    @property
    def latest(self) -> AuditProgress:
        """Of the running audits."""
        return max(self.running, key=lambda each: each.number)

    @property
    def open_batches(self) -> list[range]:
        return open_batches(self.audits.values(), len(self.task.pool), self.goal.stopped_rows)

    def frozen(self, audit: AuditProgress) -> Frozen | None:
        """An audit that has ended keeps them until the end of the next round."""
        arrays = self.arrays.get(f"{_FROZEN}{audit.number}")
        return Frozen(**arrays) if arrays else None

    def freeze(self, audit: AuditProgress, frozen: Frozen) -> None:
        self.audits[audit.number], self.arrays[f"{_FROZEN}{audit.number}"] = audit, frozen.saved()

    def may_ask(self, *batches: range) -> NDArray[np.bool_]:
        may_ask = np.zeros(len(self.task.pool), dtype=bool)
        for batch in batches:
            may_ask[batch.start : batch.stop] = True
        may_ask[self.known.skipped] = False
        return may_ask

    def step_request(self, *batches: range) -> StepRequest:
        state = self.arrays.get("method", {})
        distrusted = self.arrays.get("distrusted", {}).get("rows", no_rows())
        return StepRequest(self.known, state, self.queue_size, self.may_ask(*batches), distrusted)

    @property
    def guesses(self) -> OutOfSample:
        """The model's label and grade for the rows that were put to people."""
        return OutOfSample.load(self.arrays.get(_GUESSES, {}))

    @property
    def given(self) -> OutOfSample:
        """The same for the unverified labels that were put to people."""
        return OutOfSample.load(self.arrays.get(_GIVEN, {}))

    def remember(self, rows: Ints, labels: Ints, strata: NDArray[np.uint8]) -> None:
        for name, past, own in (
            (_GUESSES, self.guesses, strata < GRADES),
            (_GIVEN, self.given, strata >= GRADES),
        ):
            if own.any():
                news = rows[own], labels[own], strata[own] % GRADES
                self.arrays[name] = with_predictions(past, *news).saved()

    def searched(self, batch: range) -> LabeledRows:
        """The answers to a search in the order of its questions, counted from the batch's first."""
        rows = self.arrays.get(_SEARCHED, {}).get("rows", no_rows())
        labels = self.known.trusted.by_row(len(self.task.pool))[rows]
        return LabeledRows(rows, labels)[labels >= 0].within(batch)

    def note_search(self, rows: Ints) -> None:
        if len(rows):
            past = OutOfSample.load(self.arrays.get(_SEARCHED, {})).updated(rows).rows
            is_kept = np.isin(past, self.known.trusted.rows)
            is_kept[-max(_LATE_ANSWERS, len(rows)) :] = True
            self.arrays[_SEARCHED] = {"rows": past[is_kept]}

    def state(self) -> LoopState:
        ended = {f"{_FROZEN}{each.number}" for each in self.audits.values() if not each.is_running}
        arrays = {name: each for name, each in self.arrays.items() if name not in ended}
        is_due = self.request == AuditRequest.NOW
        request = AuditRequest.UNTIL_CERTIFIED if is_due else self.request
        return LoopState({**arrays, **self.held_out.arrays}, tuple(self.audits.values()), request)
