"""What SLS2 shares with its baselines: the start, the budget, and learning from answers."""

from abc import ABC, abstractmethod

import numpy as np

from rowcall.domain.method_settings.sls2 import StreamSettings
from rowcall.domain.nouns import AskReason
from rowcall.domain.rounds import RoundReport
from rowcall.learning.budget import BUDGET_SPENT, budget_left, collecting
from rowcall.learning.method import Answers, Brief, Floats, Ints, Scorer, Step, Task, no_rows
from rowcall.learning.methods.sls2.ledger import Ledger, load, save
from rowcall.learning.methods.sls2.network import Networks
from rowcall.learning.methods.sls2.stream import Stream, stream_order
from rowcall.learning.methods.sls2.training import Committee, Trainer
from rowcall.learning.pool import Features
from rowcall.learning.start import covering_rows


class StreamMethod(ABC):
    def __init__(self, task: Task, settings: StreamSettings, committee: Committee) -> None:
        self._task = task
        self._settings = settings
        self.trainer = Trainer(task, settings, committee)
        self._width = task.pool.features(np.arange(1)).dense.shape[1]
        self._order = no_rows()
        self._ordered_uploads = no_rows()

    def step(self, brief: Brief) -> Step:
        answers = brief.answers
        started = brief.state or len(answers.rows) >= self._settings.starting_labels
        if not started or not len(answers.rows):
            return self._starting_step(brief)
        known_classes = int(np.count_nonzero(np.bincount(answers.labels)))
        ledger, networks = self._learn(brief, known_classes)
        budget = budget_left(self._task, self._settings, answers)
        ledger.questions = ledger.questions[:budget]
        order = self._order_of(ledger.uploads)
        window = min(max(brief.queue_size, 1), budget)
        stream = Stream(
            self._task, self.trainer, ledger, networks, order, known_classes, budget, window
        )
        stream.run(self._decide, answers.passed)
        return Step(
            ask=ledger.questions[: brief.queue_size],
            scorer=_mean_support(networks),
            state=save(ledger, networks),
            report=self._report(stream),
            self_rows=ledger.self_rows,
            self_labels=ledger.self_labels,
            ended=None if len(ledger.questions) else _ending(budget),
        )

    @abstractmethod
    def _decide(self, stream: Stream, rows: Ints) -> int:
        """The stream's `Decider`."""

    @abstractmethod
    def _report(self, stream: Stream) -> RoundReport: ...

    def _starting_step(self, brief: Brief) -> Step:
        answers, wanted = brief.answers, self._settings.starting_labels
        count = min(brief.queue_size, budget_left(self._task, self._settings, answers))
        have = len(answers.rows)
        return Step(
            ask=self._starting_rows(answers, count),
            scorer=_mean_support(self.trainer.fit(answers.rows, answers.labels)) if have else None,
            state={},
            report=RoundReport(
                summary=collecting(have, wanted),
                sets={"answered": have},
                abstention=f"The stream starts at {wanted:,} labels.",
            ),
            reason=AskReason.START,
        )

    def _starting_rows(self, answers: Answers, count: int) -> Ints:
        """The open part of one cover. Covering each batch anew would revisit the same clusters."""
        settled = np.concatenate([answers.rows, answers.passed])
        size = max(self._settings.starting_labels, len(settled) + count)
        cover = covering_rows(self._task, np.arange(len(self._task.pool)), size)
        return cover[~np.isin(cover, settled)][:count]

    def _learn(self, brief: Brief, known_classes: int) -> tuple[Ledger, Networks]:
        """Bring the ledger and the networks up to date with the table and the answers."""
        answers, size = brief.answers, len(self._task.pool)
        ledger, networks = load(brief.state) if brief.state else (None, None)
        if ledger is None or ledger.class_count != self._task.class_count:
            # With other classes the old self-labels mean nothing, so the stream starts again.
            ledger, networks = Ledger.opened(self._task, answers), None
        ledger.take_answers(answers, size)
        ledger.uploads = np.union1d(ledger.uploads, [size])
        # An append may change the encoding, and replay is slow to teach a class never seen.
        fitted_for = np.array([size, self._width, known_classes])
        if networks is None or not np.array_equal(ledger.fitted_for, fitted_for):
            networks, ledger.fitted_for = (
                self.trainer.fit(answers.rows, answers.labels),
                fitted_for,
            )
        self.trainer.update_if_due(networks, ledger)
        return ledger, networks

    def _order_of(self, uploads: Ints) -> Ints:
        if not np.array_equal(uploads, self._ordered_uploads):
            self._order, self._ordered_uploads = stream_order(self._task.seed, uploads), uploads
        return self._order


def _ending(budget: int) -> str:
    if budget:
        return "The stream has reached the last row. Appended rows will continue it."
    return BUDGET_SPENT


def _mean_support(networks: Networks) -> Scorer:
    def score(features: Features) -> Floats:
        mean: Floats = networks.supports(features.dense).mean(axis=0)
        return mean

    return score
