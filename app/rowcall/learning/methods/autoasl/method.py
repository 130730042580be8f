"""When AutoASL selects, iterates and ends, and what it queues in between."""

from functools import cached_property

import numpy as np

from rowcall.domain.method_settings.autoasl import AutoAslSettings
from rowcall.domain.nouns import AskReason
from rowcall.learning.arrays import Ints
from rowcall.learning.methods.autoasl.progress import Progress
from rowcall.learning.methods.autoasl.report import iteration_report, starting_report
from rowcall.learning.methods.autoasl.run import Run
from rowcall.learning.methods.autoasl.sets import first_distinct, least_sure_first
from rowcall.learning.methods.base import Step, StepInput
from rowcall.learning.methods.budget import BUDGET_SPENT, budget_left
from rowcall.learning.methods.start import covering_rows
from rowcall.learning.models.lead import TABPFN, Leads
from rowcall.learning.models.model import Scorer
from rowcall.learning.task import KnownLabels, Task

GROWTH_TO_SELECT = 2.0
GROWTH_TO_RETRY = 1.2
"""While no model is selected. A selection is too slow to repeat after every few answers."""
CELLS_FOR_TWO_ITERATIONS = 150_000


class AutoAsl:
    def __init__(self, task: Task, settings: AutoAslSettings) -> None:
        self._task = task
        self._settings = settings

    def step(self, inputs: StepInput) -> Step:
        known = inputs.known
        if len(known.rows) < self._settings.starting_labels or len(np.unique(known.labels)) < 2:
            return self._start(inputs)
        progress = self._resume(inputs)
        run = Run(self._task, self._settings, inputs, progress)
        if self._settings.strict:
            self._advance_strictly(run, progress)
        else:
            self._advance(run, progress, known)
        scorer = run.leads.for_table.scorer
        return Step(
            ask=self._queue(inputs, progress, scorer),
            scorer=scorer,
            state=progress.save(),
            report=iteration_report(progress, run.models, self._settings.tau),
            self_rows=progress.self_rows,
            self_labels=progress.self_labels,
            ended=self._why_ended(progress, known),
        )

    def _start(self, inputs: StepInput) -> Step:
        known, progress = inputs.known, Progress()
        run = Run(self._task, self._settings, inputs, progress)
        lead = run.leads.for_table if len(known.rows) else None
        room, missing = self._room(inputs), self._settings.starting_labels - len(known.rows)
        if self._settings.strict and missing > 0:
            room = min(room, missing)
        others = covering_rows(self._task, inputs.candidates, len(inputs.candidates))
        return Step(
            ask=first_distinct(room, _still_open(self._cover, known), others),
            scorer=lead.scorer if lead else None,
            state=progress.save(),
            report=starting_report(len(known.rows), self._settings.starting_labels, lead),
            reason=AskReason.START,
            ended=None if self._budget_left(known) else BUDGET_SPENT,
        )

    @cached_property
    def _cover(self) -> Ints:
        """Of the whole table: covering only the open rows would ask twice in the same places."""
        return covering_rows(
            self._task, np.arange(len(self._task.pool)), self._settings.starting_labels
        )

    def _resume(self, inputs: StepInput) -> Progress:
        """Load the progress. A person's answer replaces a self-label."""
        progress, known = Progress.load(inputs.state), inputs.known
        if self._settings.strict and progress.selection_is_outdated(known):
            # The whole run rested on a starting label that no longer holds.
            return Progress()
        is_known_class = progress.self_labels < self._task.class_count
        progress.keep_self_labels(is_known_class & ~np.isin(progress.self_rows, known.rows))
        progress.oracle = _still_open(progress.oracle, known)
        return progress

    def _advance_strictly(self, run: Run, progress: Progress) -> None:
        """Select once, and iterate until an oracle set waits for people."""
        if not progress.selected_on:
            run.select()
        while not len(progress.oracle) and not self._strict_ending(progress):
            run.iterate()

    def _advance(self, run: Run, progress: Progress, known: KnownLabels) -> None:
        """Iterate once at the start and once for every `o` answers since."""
        answered = len(known.rows)
        target = (
            1 + (answered - self._settings.free_labels(known.external_count)) // self._settings.o
        )
        growth = GROWTH_TO_SELECT if run.members else GROWTH_TO_RETRY
        has_grown = answered >= growth * progress.selected_on and target > progress.iteration
        if has_grown or progress.selection_is_outdated(known):
            run.select()
            progress.iteration = min(progress.iteration, target - 1)
        due = target - progress.iteration
        if due <= 0:
            return
        progress.oracle = progress.oracle[:0]
        # However many are due, a round fits the models at most twice, so its time is bounded.
        if due > 1 and run.members and _is_quick(run.leads):
            run.iterate(worth=due // 2)
        run.iterate(worth=target - progress.iteration)

    def _queue(self, inputs: StepInput, progress: Progress, scorer: Scorer) -> Ints:
        """The oracle set, then the least sure rows, and self-labeled rows only as a last resort."""
        room = self._room(inputs)
        if self._settings.strict or room <= len(progress.oracle):
            return progress.oracle[:room]
        rows = np.random.default_rng(self._task.seed).permutation(inputs.candidates)
        ranked = least_sure_first(rows, scorer(self._task.pool.features(rows)))
        is_own = np.isin(ranked, progress.self_rows)
        return first_distinct(room, progress.oracle, ranked[~is_own], ranked[is_own])

    def _room(self, inputs: StepInput) -> int:
        return min(inputs.queue_size, self._budget_left(inputs.known))

    def _budget_left(self, known: KnownLabels) -> int:
        return budget_left(self._task, self._settings, known)

    def _why_ended(self, progress: Progress, known: KnownLabels) -> str | None:
        if self._settings.strict and not len(progress.oracle):
            return self._strict_ending(progress)
        return None if self._budget_left(known) else BUDGET_SPENT

    def _strict_ending(self, progress: Progress) -> str | None:
        if progress.abstention:
            return f"AutoASL abstained. {progress.abstention}"
        if progress.iteration >= self._settings.iterations:
            return "AutoASL has run its last iteration."
        return None


def _is_quick(leads: Leads) -> bool:
    is_small = leads.examples.points.size <= CELLS_FOR_TWO_ITERATIONS
    return is_small and leads.for_sample.name != TABPFN


def _still_open(rows: Ints, known: KnownLabels) -> Ints:
    return rows[~np.isin(rows, known.rows) & ~np.isin(rows, known.skipped)]
