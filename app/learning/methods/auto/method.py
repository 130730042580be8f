"""One round of `auto`: fit the members, weigh them, and choose the rows to ask about."""

from functools import cached_property

import numpy as np

from app.domain.method_settings.auto import AutoSettings
from app.domain.method_settings.base import budget_count
from app.domain.nouns import AskReason
from app.domain.rounds import RoundReport
from app.learning.method import Answers, Brief, Ints, Step, Task
from app.learning.methods.auto.asking import doubtful_first
from app.learning.methods.auto.committee import SEATS, Committee, fit_members, opinions
from app.learning.methods.auto.lessons import Lessons
from app.learning.methods.auto.record import Record
from app.learning.start import covering_rows


class Auto:
    def __init__(self, task: Task, settings: AutoSettings) -> None:
        self._task = task
        self._settings = settings

    def step(self, brief: Brief) -> Step:
        task, answers = self._task, brief.answers
        left = self._budget_left(answers)
        count = min(brief.queue_size, left, len(brief.candidates))
        ended = None if left else "The budget of answers is spent."
        report = RoundReport(summary=f"Learned from {len(answers.rows):,} labels.")
        if not len(answers.rows):
            return Step(self._start(brief, count), None, {}, report, AskReason.START, ended=ended)
        basis = np.array([len(SEATS), task.class_count, len(task.pool.embedded_columns)])
        record = Record.load(brief.state, basis)
        lessons = Lessons.of(task, answers.rows, answers.labels)
        members = fit_members(lessons)
        weights = record.trials(answers).weights(np.array([s.usual_weight for s in SEATS]))
        scorer = Committee(members, weights, lessons.classes, task.class_count, len(answers.rows))
        starting = len(answers.rows) < self._settings.starting_labels or len(lessons.classes) < 2
        if starting or not count:
            ask = self._start(brief, count)
        else:
            rows = task.pool.features(brief.candidates)
            ask = brief.candidates[doubtful_first(rows.dense, scorer(rows), lessons.points, count)]
        said = opinions(members, lessons.classes, task.class_count, task.pool.features(ask))
        state = record.with_opinions(ask, said, answers).save()
        reason = AskReason.START if starting else AskReason.DOUBT
        return Step(ask, scorer, state, report, reason, ended=ended)

    def _start(self, brief: Brief, count: int) -> Ints:
        answers = brief.answers
        cover = self._cover[~np.isin(self._cover, np.append(answers.rows, answers.passed))]
        others = covering_rows(self._task, brief.candidates, len(brief.candidates))
        return np.concatenate([cover, others[~np.isin(others, cover)]])[:count]

    @cached_property
    def _cover(self) -> Ints:
        everything = np.arange(len(self._task.pool))
        return covering_rows(self._task, everything, self._settings.starting_labels)

    def _budget_left(self, answers: Answers) -> int:
        budget, size = self._settings.budget, len(self._task.pool)
        start = max(self._settings.starting_labels, answers.imported)
        allowed = size if budget is None else budget_count(budget, size - start)
        return max(0, start + allowed - len(answers.rows))
