"""What SLS2 shares with its baselines: the start, the budget, and learning from answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from rowcall.domain.method_settings.sls2 import StreamSettings
from rowcall.domain.nouns import AskReason
from rowcall.domain.rounds import RoundReport
from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.features.table import Features
from rowcall.learning.methods.base import Step, StepInput
from rowcall.learning.methods.budget import BUDGET_SPENT, budget_left, collecting
from rowcall.learning.methods.sls2.network import Networks
from rowcall.learning.methods.sls2.state import StreamState, load, save
from rowcall.learning.methods.sls2.stream import Stream, stream_order
from rowcall.learning.methods.sls2.training import Bagging, Trainer
from rowcall.learning.methods.start import covering_rows
from rowcall.learning.task import KnownLabels, Task


class StreamMethod(ABC):
    def __init__(self, task: Task, settings: StreamSettings, bagging: Bagging) -> None:
        self._task = task
        self._settings = settings
        self.trainer = Trainer(task, settings, bagging)
        self._width = task.pool.features(np.arange(1)).dense.shape[1]
        self._order = no_rows()
        self._ordered_uploads = no_rows()

    def step(self, inputs: StepInput) -> Step:
        known = inputs.known
        started = inputs.state or len(known.rows) >= self._settings.starting_labels
        if not started or not len(known.rows):
            return self._starting_step(inputs)
        known_classes = int(np.count_nonzero(np.bincount(known.labels)))
        state, networks = self._learn(inputs, known_classes)
        budget = budget_left(self._task, self._settings, known)
        state.questions = state.questions[:budget]
        order = self._order_of(state.uploads)
        window = min(max(inputs.queue_size, 1), budget)
        stream = Stream(
            self._task, self.trainer, state, networks, order, known_classes, budget, window
        )
        stream.run(self._decide, known.skipped)
        return Step(
            ask=state.questions[: inputs.queue_size],
            scorer=MeanSupport(networks),
            state=save(state, networks),
            report=self._report(stream),
            self_rows=state.self_rows,
            self_labels=state.self_labels,
            ended=None if len(state.questions) else _ending(budget),
        )

    @abstractmethod
    def _decide(self, stream: Stream, rows: Ints) -> int:
        """The stream's `Decider`."""

    @abstractmethod
    def _report(self, stream: Stream) -> RoundReport: ...

    def _starting_step(self, inputs: StepInput) -> Step:
        known, wanted = inputs.known, self._settings.starting_labels
        count = min(inputs.queue_size, budget_left(self._task, self._settings, known))
        have = len(known.rows)
        return Step(
            ask=self._starting_rows(known, count),
            scorer=MeanSupport(self.trainer.fit(known.rows, known.labels)) if have else None,
            state={},
            report=RoundReport(
                summary=collecting(have, wanted),
                sets={"answered": have},
                abstention=f"The stream starts at {wanted:,} labels.",
            ),
            reason=AskReason.START,
        )

    def _starting_rows(self, known: KnownLabels, count: int) -> Ints:
        """The open part of one cover. Covering each batch anew would revisit the same clusters."""
        settled = np.concatenate([known.rows, known.skipped])
        size = max(self._settings.starting_labels, len(settled) + count)
        cover = covering_rows(self._task, np.arange(len(self._task.pool)), size)
        return cover[~np.isin(cover, settled)][:count]

    def _learn(self, inputs: StepInput, known_classes: int) -> tuple[StreamState, Networks]:
        """Bring the state and the networks up to date with the table and the answers."""
        known, size = inputs.known, len(self._task.pool)
        state, networks = load(inputs.state) if inputs.state else (None, None)
        if state is None or state.class_count != self._task.class_count:
            # With other classes the old self-labels mean nothing, so the stream starts again.
            state, networks = StreamState.opened(self._task, known), None
        state.take_answers(known, size)
        state.uploads = np.union1d(state.uploads, [size])
        # An append may change the encoding, and replay is slow to teach a class never seen.
        fitted_for = np.array([size, self._width, known_classes])
        if networks is None or not np.array_equal(state.fitted_for, fitted_for):
            networks, state.fitted_for = (
                self.trainer.fit(known.rows, known.labels),
                fitted_for,
            )
        self.trainer.update_if_due(networks, state)
        return state, networks

    def _order_of(self, uploads: Ints) -> Ints:
        if not np.array_equal(uploads, self._ordered_uploads):
            self._order, self._ordered_uploads = stream_order(self._task.seed, uploads), uploads
        return self._order


def _ending(budget: int) -> str:
    if budget:
        return "The stream has reached the last row. Appended rows will continue it."
    return BUDGET_SPENT


@dataclass(frozen=True)
class MeanSupport:
    networks: Networks

    def __call__(self, features: Features) -> Floats:
        return np.asarray(self.networks.supports(features.dense).mean(axis=0))
