"""The loop through which both the worker and the simulator drive a method and its audits."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from rowcall.domain.audit import AuditRequest, Goal, Outlook
from rowcall.domain.method_settings.base import MethodSettings
from rowcall.domain.nouns import AskReason
from rowcall.learning import auditor, estimator, outcomes
from rowcall.learning.audit.frozen import Snapshot
from rowcall.learning.audit.readiness import Estimate, Sample
from rowcall.learning.audit.scores import GRADES, Scores, grades
from rowcall.learning.auditor import Audited
from rowcall.learning.labeler import SCORING_BLOCK, Labeler
from rowcall.learning.methods.base import Step
from rowcall.learning.methods.budget import BUDGET_SPENT
from rowcall.learning.methods.registry import MethodSpec
from rowcall.learning.outcomes import Fit, Outcome
from rowcall.learning.questions import Doubts
from rowcall.learning.state import LoopState, Round
from rowcall.learning.task import KnownLabels, Task

__all__ = ["Fit", "Loop", "LoopState", "Outcome", "Scores"]

SEARCH_ANSWERS = 100
"""If so many show one class only, there is nothing to learn, and an audit searches as well."""
_NO_AUDIT = Goal()
_TOO_MANY_SKIPS = (
    "More rows were skipped than the target allows to be wrong, so label some of them or lower "
    "the target to get a certificate."
)


class Loop:
    def __init__(
        self, task: Task, method: MethodSpec, settings: MethodSettings, estimates: bool = True
    ) -> None:
        """Without `estimates`, a round makes none unless it needs them to start an audit."""
        self.task, self._estimates = task, estimates
        self._labeler = Labeler(task, method, settings)
        self._sample = Sample(task)
        self._frozen_steps: dict[int, Callable[[], Step]] = {}
        self._has_ended = False

    def advance(
        self, known: KnownLabels, state: LoopState, queue_size: int, goal: Goal = _NO_AUDIT
    ) -> Outcome:
        """Learn from the labels or audit with them, and choose the next rows to ask about."""
        now = Round(self.task, known, state, queue_size, goal)
        audited = [each for each in auditor.judge_all(now) if not self._drops(now, each)]
        if not now.open_batches:
            return outcomes.of_audits(now, audited, [], self._frozen_step(now), relabeled=False)
        doubts = Doubts(now, self._labeler.spec)
        now.arrays["distrusted"] = {"rows": doubts.distrusted()}
        step = self._labeler.step(now.step_request(*now.open_batches))
        now.arrays["method"], self._has_ended = step.state, step.ended is not None
        return self._label(now, audited, doubts, step)

    def restore(self, known: KnownLabels, state: LoopState, queue_size: int) -> Fit:
        """The labels and the model of the round that left this state. It decides nothing."""
        now = Round(self.task, known, state, queue_size, _NO_AUDIT)
        if not now.open_batches:
            return Fit(now, self._frozen_step(now))
        step = self._labeler.repeat(now.step_request(*now.open_batches))
        return Fit(now, lambda: step)

    def score(self, fit: Fit) -> Iterator[Scores]:
        """Label every row, a block at a time, so that memory does not grow with the table."""
        now = fit.round
        frozen = {each.rows: now.frozen(each) for each in now.running}
        for batch in sorted([*frozen, *now.open_batches], key=lambda each: each.start):
            if labels := frozen.get(batch):
                yield from labels.scores(batch.start, self.task.class_count, SCORING_BLOCK)
            else:
                yield from self._labeler.score(fit.step(), batch, now.known, now.held_out)

    def _drops(self, now: Round, audited: Audited) -> bool:
        if not audited.restart_is_cheaper or self._has_ended:
            return False
        self._has_ended = self._labeler.step(now.step_request(audited.audit.rows)).ended is not None
        if not self._has_ended:
            auditor.drop(now, audited.audit, audited.evidence)
        return not self._has_ended

    def _frozen_step(self, now: Round) -> Callable[[], Step]:
        """The step whose labels the latest audit froze."""
        latest = now.latest
        if latest.number not in self._frozen_steps:
            frozen, is_earlier = now.frozen(latest), np.ones(len(self.task.pool), dtype=bool)
            assert frozen is not None
            unlabeled = frozen.order[frozen.grades[frozen.order] < GRADES]
            is_earlier[latest.rows.start + unlabeled] = False
            earlier = now.known.among(is_earlier)
            known = earlier if len(earlier.rows) else now.known
            request = replace(now.step_request(latest.rows), known=known)
            self._frozen_steps = {latest.number: cache(partial(self._labeler.repeat, request))}
        return self._frozen_steps[latest.number]

    def _label(self, now: Round, audited: list[Audited], doubts: Doubts, step: Step) -> Outcome:
        outlooks, detail = [], None
        # What the class names alone suggest is no ground for an estimate, or for doubting a person.
        has_learned = len(now.known.rows) > 0
        is_estimated = has_learned and (self._estimates or now.seeks_certificate)
        for batch in now.open_batches:
            if not is_estimated:
                outlooks.append((len(batch), Outlook(target_accuracy=now.goal.target_accuracy)))
                continue
            grade = partial(self._labeler.grade, step)
            estimate = estimator.before_audit(now, batch, doubts, self._sample, grade)
            is_turn = estimate.is_exhausted or all(each.certificate for each in audited)
            is_due = (
                now.seeks_certificate and is_turn and _is_due(now, batch, doubts, step, estimate)
            )
            if is_due and (begun := self._begin(now, batch, doubts, step, estimate)):
                audited = [*audited, begun]
                continue
            outlooks.append((len(batch), estimate.outlook()))
            if is_due or (now.seeks_certificate and estimate.is_blocked):
                detail = _TOO_MANY_SKIPS
        if not outlooks or not all(each.certificate for each in audited):
            return outcomes.of_audits(now, audited, outlooks, lambda: step, relabeled=True)
        questions = doubts.questions(step, self._labeler.budget_left(now.known))
        if is_estimated or (has_learned and doubts.may_look):
            labels, probabilities, _ = self._labeler.predict(step, step.ask)
            now.remember(step.ask, labels, grades(labels, probabilities))
            now.held_out = now.held_out.with_asked(step.ask, probabilities)
        return outcomes.of_labeling(now, audited, outlooks, step, questions, detail)

    def _begin(
        self, now: Round, batch: range, doubts: Doubts, step: Step, estimate: Estimate
    ) -> Audited | None:
        scores = self._labeler.score(step, batch, now.known, now.held_out)
        given = now.known.unverified.rows
        own = doubts.grades[(given >= batch.start) & (given < batch.stop)]
        snapshot = Snapshot.take(scores, now.known.within(batch), own)
        if begun := auditor.begin(now, batch, snapshot, estimate.unasked.rates, step.report):
            self._frozen_steps = {begun.audit.number: lambda: step}
        return begun


def _is_due(now: Round, batch: range, doubts: Doubts, step: Step, estimate: Estimate) -> bool:
    if now.request == AuditRequest.NOW or estimate.is_exhausted:
        return True
    if estimate.is_blocked:
        return False
    if step.ended:
        return step.ended == BUDGET_SPENT or not doubts.has_urgent(batch)
    is_one_class = estimate.answers >= SEARCH_ANSWERS and np.ptp(now.known.labels) == 0
    return step.reason != AskReason.START and bool(is_one_class or estimate.favours_audit)
