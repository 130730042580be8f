"""One round of `auto`: fit the members, weigh them, and choose the rows to ask about."""

import numpy as np
import pandas as pd

from rowcall.domain.method_settings.auto import AutoSettings
from rowcall.domain.nouns import AskReason
from rowcall.domain.rounds import ModelScore, RoundReport
from rowcall.learning.budget import BUDGET_SPENT, budget_left, collecting
from rowcall.learning.method import Brief, Ints, Step, Task
from rowcall.learning.methods.auto.asking import next_rows
from rowcall.learning.methods.auto.committee import Committee, seats
from rowcall.learning.methods.auto.lessons import Lessons
from rowcall.learning.methods.auto.record import Record, Trials
from rowcall.learning.methods.auto.survey import Survey

REHEARSAL_LABELS = 60
REHEARSAL_SHARE = 4


class Auto:
    def __init__(self, task: Task, settings: AutoSettings) -> None:
        self._task = task
        self._settings = settings
        self._survey = Survey(task)
        self._seats = seats(settings.tabpfn)

    def step(self, brief: Brief) -> Step:
        answers, left = brief.answers, budget_left(self._task, self._settings, brief.answers)
        count = min(brief.queue_size, left, len(brief.candidates))
        ended = None if left else BUDGET_SPENT
        if not len(answers.rows):
            report = RoundReport(summary=self._summary(0, 0))
            return Step(self._cover(brief, count), None, {}, report, AskReason.START, ended=ended)
        record = self._record(brief)
        trials = record.trials(answers)
        lessons = Lessons.of(self._survey, answers.rows, answers.labels)
        committee = Committee.fit(self._seats, lessons, trials)
        is_starting = len(answers.rows) < self._settings.starting_labels
        ask = self._ask(brief, lessons, committee, count)
        opinions = committee.opinions(self._task.pool.features(ask))
        return Step(
            ask=ask,
            scorer=committee,
            state=record.with_opinions(ask, opinions, answers).save(),
            report=self._report(len(answers.rows), committee, trials),
            reason=AskReason.START if is_starting else AskReason.DOUBT,
            ended=ended,
        )

    def _record(self, brief: Brief) -> Record:
        """Labels that never passed through the queue, as in an import, are held out instead."""
        task, answers = self._task, brief.answers
        basis = np.array([len(self._seats), task.class_count, len(task.pool.embedded_columns)])
        record = Record.load(brief.state, basis)
        count = min(len(answers.rows) // REHEARSAL_SHARE, record.room)
        is_enough = 2 * np.isin(record.rows, answers.rows).sum() >= count
        if is_enough or len(answers.rows) < REHEARSAL_LABELS:
            return record
        held, kept = np.split(
            np.random.default_rng(task.seed).permutation(len(answers.rows)), [count]
        )
        lessons = Lessons.of(self._survey, answers.rows[kept], answers.labels[kept])
        rows = answers.rows[held]
        opinions = Committee.fit(self._seats, lessons).opinions(task.pool.features(rows))
        return record.with_opinions(rows, opinions, answers)

    def _ask(self, brief: Brief, lessons: Lessons, committee: Committee, count: int) -> Ints:
        answered = len(brief.answers.rows)
        if answered < self._settings.starting_labels or not count:
            return self._cover(brief, count)
        # Shuffled, so that ties do not fall to the top of a sorted file.
        rng = np.random.default_rng([self._task.seed, answered])
        candidates = rng.permutation(brief.candidates)
        rows = self._task.pool.features(candidates)
        return candidates[next_rows(lessons, rows, committee(rows), answered, count)]

    def _cover(self, brief: Brief, count: int) -> Ints:
        """Typical rows, then random ones, in one order for the whole start."""
        closed = np.append(brief.answers.rows, brief.answers.passed)
        others = np.random.default_rng(self._task.seed).permutation(brief.candidates)
        order = pd.unique(np.concatenate([self._survey.typical_rows, self._survey.rows, others]))
        return np.asarray(order[~np.isin(order, closed)][:count])

    def _report(self, answered: int, committee: Committee, trials: Trials) -> RoundReport:
        models = [
            ModelScore(name=seat.name, score=trials.accuracy(place), selected=bool(weight))
            for place, (seat, weight) in enumerate(zip(self._seats, committee.weights, strict=True))
            if committee.members[place]
        ]
        summary = self._summary(answered, len(committee.classes))
        return RoundReport(summary=" ".join([summary, *committee.notes]), models=models)

    def _summary(self, answered: int, classes_seen: int) -> str:
        if answered < self._settings.starting_labels:
            return collecting(answered, self._settings.starting_labels)
        unseen = self._task.class_count - classes_seen
        if not unseen:
            return "Asking about the rows that the models are least sure of."
        classes = "1 class that has" if unseen == 1 else f"{unseen} classes that have"
        return f"Asking about unsure rows, and searching for {classes} no example yet."
