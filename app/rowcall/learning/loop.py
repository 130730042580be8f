"""The loop through which both the worker and the simulator drive a method and its audits."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from rowcall.domain.audit import AuditRequest, Goal
from rowcall.domain.method_settings.base import MethodSettings
from rowcall.learning import auditor, outcomes
from rowcall.learning.audit.readiness import Sample
from rowcall.learning.audit.scores import GRADES, Scores
from rowcall.learning.auditor import Audited
from rowcall.learning.claims.accuracy import AccuracyClaim
from rowcall.learning.claims.base import Claim, Readiness
from rowcall.learning.claims.recall import RecallClaim
from rowcall.learning.labeler import SCORING_BLOCK, Labeler
from rowcall.learning.methods.base import Step
from rowcall.learning.methods.registry import MethodSpec
from rowcall.learning.outcomes import Fit, Outcome
from rowcall.learning.state import LoopState, Round
from rowcall.learning.task import KnownLabels, Task

__all__ = ["Fit", "Loop", "LoopState", "Outcome", "Scores"]

_NO_AUDIT = Goal()
_TOO_MANY_SKIPS = (
    "More rows were skipped than the target allows, so label some of them or lower "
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
        claim = self._claim(now)
        audited = [each for each in auditor.judge_all(claim) if not self._drops(claim, each)]
        if not now.open_batches:
            return outcomes.of_audits(claim, audited, [], self._frozen_step(now), relabeled=False)
        now.arrays["distrusted"] = {"rows": claim.distrusted()}
        return self._label(claim, audited, self._step(now))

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

    def _claim(self, now: Round) -> Claim:
        if self.task.sought is None:
            return AccuracyClaim(now, self._labeler, self._sample, self._estimates)
        return RecallClaim(now, self._labeler, self.task.sought, self._estimates)

    def _step(self, now: Round) -> Step:
        step = self._labeler.step(now.step_request(*now.open_batches))
        now.arrays["method"], self._has_ended = step.state, step.ended is not None
        return step

    def _drops(self, claim: Claim, audited: Audited) -> bool:
        if not audited.restart_is_cheaper or self._has_ended:
            return False
        request = claim.now.step_request(audited.audit.rows)
        self._has_ended = self._labeler.step(request).ended is not None
        if not self._has_ended:
            auditor.drop(claim, audited.audit, audited.evidence)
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

    def _label(self, claim: Claim, audited: list[Audited], step: Step) -> Outcome:
        now, outlooks, detail = claim.now, [], None
        for batch in (batches := now.open_batches):
            if (readiness := claim.readiness(batch, step)) is None:
                outlooks.append((len(batch), claim.blank_outlook(batch)))
                continue
            is_turn = readiness.is_exhausted or all(each.certificate for each in audited)
            is_wanted = now.seeks_certificate or now.is_stopped(batch)
            is_due = is_wanted and is_turn and _is_due(now, readiness)
            if is_due and (begun := auditor.begin(claim, batch, step, readiness.rates)):
                self._frozen_steps = {begun.audit.number: lambda: step}
                audited = [*audited, begun]
                continue
            outlooks.append((len(batch), readiness.outlook))
            if is_due or (now.seeks_certificate and readiness.is_blocked):
                detail = _TOO_MANY_SKIPS
        if not outlooks or not all(each.certificate for each in audited):
            return outcomes.of_audits(claim, audited, outlooks, lambda: step, relabeled=True)
        # A batch that was certified just now must not be asked about.
        rest = step if batches == now.open_batches else self._step(now)
        return outcomes.of_labeling(claim, audited, outlooks, rest, detail)


def _is_due(now: Round, readiness: Readiness) -> bool:
    is_asked_for = now.request == AuditRequest.NOW
    return is_asked_for or readiness.is_exhausted or (readiness.is_due and not readiness.is_blocked)
