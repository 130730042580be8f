"""One round of a search: fit, and rank."""

import numpy as np

from rowcall.domain.method_settings.auto import AutoSettings
from rowcall.domain.nouns import AskReason
from rowcall.domain.rounds import RoundReport
from rowcall.learning.arrays import Floats, Ints, SavedState, no_rows
from rowcall.learning.methods.base import Step, StepInput
from rowcall.learning.methods.budget import BUDGET_SPENT, budget_left
from rowcall.learning.methods.finder.exploring import exploring_turns, far_rows
from rowcall.learning.methods.finder.ranker import fit_ranker
from rowcall.learning.task import Guesses, KnownLabels, LabeledRows, Task


class Finder:
    def __init__(self, task: Task, settings: AutoSettings) -> None:
        self._task, self._settings = task, settings

    def step(self, inputs: StepInput) -> Step:
        task, known = self._task, inputs.known
        replaced, left = _replaced(inputs.state, known), budget_left(task, self._settings, known)
        file = LabeledRows.joined([known.unverified, replaced])
        ranker = fit_ranker(task, known, inputs.distrusted, [_as_guesses(file)] if file else [])
        # Shuffled, so that ties do not fall to the top of a sorted file.
        rng = np.random.default_rng([task.seed, len(known.trusted)])
        rows = rng.permutation(inputs.candidates)
        chances = ranker(task.pool.features(rows))[:, task.sought]
        ask, explores = self._queue(known, rows, chances, min(inputs.queue_size, left))
        asked = known.unverified[np.isin(known.unverified.rows, ask)]
        kept = LabeledRows.joined([replaced, asked])
        return Step(
            ask=ask,
            scorer=ranker if len(known.rows) or known.guesses else None,
            state={"filed rows": kept.rows, "filed labels": kept.labels},
            report=RoundReport(
                summary=self._summary(known, explores), text_reading=task.pool.text_reading
            ),
            reason=AskReason.SEARCH,
            ended=None if left else BUDGET_SPENT,
        )

    def _queue(
        self, known: KnownLabels, rows: Ints, chances: Floats, count: int
    ) -> tuple[Ints, bool]:
        """And whether any of it is there to explore."""
        pool, answered = self._task.pool, len(known.trusted)
        best = np.argsort(-chances, kind="stable")[:count]
        turns = exploring_turns(self._task, known, chances[best])
        is_free = ~np.isin(rows, np.append(known.rows, rows[best]))
        far = far_rows(pool, rows[is_free], known.rows, answered + turns)
        places = turns[: len(far)] - np.arange(len(far))
        return np.insert(rows[best], places, far)[:count], len(far) > 0

    def _summary(self, known: KnownLabels, explores: bool) -> str:
        if self._task.sought not in known.labels:
            return "Looking for a first row of the class."
        if explores:
            return "Asking about the likeliest rows, and about rows unlike any answered so far."
        return "Asking about the likeliest rows first."


def _replaced(state: SavedState, known: KnownLabels) -> LabeledRows:
    """The unverified labels that answers have replaced. They show how good the others are."""
    asked = LabeledRows(state.get("filed rows", no_rows()), state.get("filed labels", no_rows()))
    return asked[np.isin(asked.rows, known.trusted.rows)]


def _as_guesses(file: LabeledRows) -> Guesses:
    """At first they are trusted as far as a rule."""
    file = file[np.argsort(file.rows)]
    return Guesses(file.rows, file.labels, np.full(len(file), np.nan), is_rule=True)
