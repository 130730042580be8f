"""The loop through which both the worker and the simulator drive a method and its audits."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, partial

import numpy as np

from rowcall.domain.audit import AuditRequest, Certificate, Goal, Outlook, percent_at_least
from rowcall.domain.method_settings.base import MethodSettings
from rowcall.domain.nouns import AskReason, State
from rowcall.domain.rounds import RoundReport
from rowcall.learning import auditor
from rowcall.learning.arrays import Ints
from rowcall.learning.audit.batches import next_attempt
from rowcall.learning.audit.certificate import joint_certificate
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.frozen import Snapshot
from rowcall.learning.audit.readiness import Estimate, Sample
from rowcall.learning.audit.scores import GRADES, Scores, grades, per_grade
from rowcall.learning.audit.target import target_for
from rowcall.learning.auditor import Audited
from rowcall.learning.labeler import SCORING_BLOCK, Labeler
from rowcall.learning.methods.base import Step
from rowcall.learning.methods.budget import BUDGET_SPENT
from rowcall.learning.methods.registry import MethodSpec
from rowcall.learning.models.model import Scorer
from rowcall.learning.questions import ASKED_FIRST, Doubts, Questions
from rowcall.learning.state import LoopState, Round
from rowcall.learning.task import KnownLabels, Task

__all__ = ["Fit", "Loop", "LoopState", "Outcome", "Scores"]

_NO_AUDIT = Goal()
_TOO_MANY_SKIPS = (
    "More rows were skipped than the target allows to be wrong, so label some of them or lower "
    "the target to get a certificate."
)
_RECHECKING = "Asking about the labels that no person has checked, the most doubted first."


@dataclass(frozen=True)
class Fit:
    round: Round
    """As it ended, with the frozen labels."""
    step: Callable[[], Step]
    """It labels the other rows. Frozen labels outlast their model, so this may have to fit one."""

    @property
    def scorer(self) -> Scorer | None:
        """For rows outside the table. None while there is no label to learn from."""
        return self.step().scorer


@dataclass(frozen=True)
class Outcome(Fit):
    ask: Ints
    reasons: list[AskReason]
    state: LoopState
    phase: State
    detail: str
    report: RoundReport
    outlook: Outlook
    certificate: Certificate | None
    """Of the whole table."""
    certificates: Mapping[int, Certificate]
    """Of the batches, by audit."""
    shortfalls: Mapping[int, str]
    """By audit: why an earlier certificate, if there is one, does not hold after this round."""
    relabeled: bool
    """False when the model's labels are exactly those of the round before."""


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
            return self._audited(now, audited, [], self._frozen_step(now), relabeled=False)
        doubts = Doubts(now, self._labeler.spec)
        now.arrays["distrusted"] = {"rows": doubts.distrusted(now.may_ask(*now.open_batches))}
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
        if not audited.verdict.restart_is_cheaper or self._has_ended:
            return False
        self._has_ended = self._labeler.step(now.step_request(audited.audit.rows)).ended is not None
        if not self._has_ended:
            auditor.drop(now, audited.audit, audited.evidence)
        return not self._has_ended

    def _frozen_step(self, now: Round) -> Callable[[], Step]:
        """The step whose labels the latest audit froze."""
        latest = max(now.running, key=lambda each: each.number)
        if latest.number not in self._frozen_steps:
            frozen, is_earlier = now.frozen(latest), np.ones(len(self.task.pool), dtype=bool)
            assert frozen is not None
            is_earlier[latest.rows.start + frozen.order[frozen.grades[frozen.order] < GRADES]] = (
                False
            )
            earlier = now.known.among(is_earlier)
            known = earlier if len(earlier.rows) else now.known
            request = replace(now.step_request(latest.rows), known=known)
            self._frozen_steps = {latest.number: cache(partial(self._labeler.repeat, request))}
        return self._frozen_steps[latest.number]

    def _label(self, now: Round, audited: list[Audited], doubts: Doubts, step: Step) -> Outcome:
        estimates, detail = [], None
        if step.scorer and (self._estimates or now.seeks_certificate):
            for batch in now.open_batches:
                estimate = self._estimate(now, batch, doubts, step)
                is_due = now.seeks_certificate and _is_due(now, audited, doubts, step, estimate)
                if is_due and (begun := self._begin(now, batch, doubts, step)):
                    audited = [*audited, begun]
                    continue
                estimates.append(estimate)
                if now.seeks_certificate and (is_due or estimate.is_blocked):
                    detail = _TOO_MANY_SKIPS
        if not now.open_batches or not all(each.certificate for each in audited):
            return self._audited(now, audited, estimates, lambda: step, relabeled=True)
        questions = self._questions(now, doubts, step)
        outlook = _outlook(now, audited, estimates)
        if step.reason == AskReason.START:  # A model that has seen few classes is sure of them.
            outlook.estimated_accuracy = outlook.answers_left = None
        ended = None if len(questions.rows) else step.ended
        if questions.reasons[-1:] == [AskReason.RECHECK]:
            detail = detail or _RECHECKING
        return Outcome(
            round=now,
            step=lambda: step,
            ask=questions.rows,
            reasons=questions.reasons,
            state=now.state(),
            phase=State.FINISHED if ended else State.LABELING,
            detail=detail or ended or step.report.summary,
            report=step.report,
            outlook=outlook,
            certificate=None,
            certificates=_certificates(audited),
            shortfalls=now.shortfalls,
            relabeled=True,
        )

    def _questions(self, now: Round, doubts: Doubts, step: Step) -> Questions:
        may_ask = now.may_ask(*now.open_batches)
        room = min(now.queue_size, self._labeler.budget_left(now.known))
        first = doubts.rechecks(may_ask, ASKED_FIRST)
        is_short = (
            len(step.ask) < room and not step.ended and not _has_unlabeled(now, step, may_ask)
        )
        places = doubts.rechecks(may_ask, 0) if is_short else first
        rechecks = now.known.unverified.rows[places]
        fresh = Questions.of(
            room,
            (rechecks[: len(first)], AskReason.RECHECK),
            (step.ask, step.reason),
            (rechecks[len(first) :], AskReason.RECHECK),
        )
        # On top, since a look may have to wait for a colleague.
        spare = min(now.queue_size, self._labeler.budget_left(now.known) - len(fresh.rows))
        questions = Questions.of(spare, (doubts.looks(may_ask), AskReason.SECOND_LOOK)) + fresh
        doubts.remember(places)
        if step.scorer and (self._estimates or now.seeks_certificate or doubts.may_look):
            labels, probabilities, _ = self._labeler.predict(step, step.ask)
            now.remember(step.ask, labels, grades(labels, probabilities))
            now.held_out = now.held_out.with_asked(step.ask, probabilities)
        return questions

    def _estimate(self, now: Round, batch: range, doubts: Doubts, step: Step) -> Estimate:
        wanted, known, is_open = now.goal.target_accuracy, now.known, now.may_ask(batch)
        given = per_grade(doubts.grades[is_open[known.unverified.rows]])
        is_open[known.rows] = False
        is_thorough = wanted is None and now.seeks_certificate
        sizes, counts = self._sample.tally(partial(self._labeler.grade, step), is_open, is_thorough)
        own = known.within(batch)
        sizes += np.bincount(own.labels, minlength=len(sizes))
        sizes[sizes.argmax()] += len(batch) - sizes.sum()
        target = target_for(wanted, len(batch), Fraction(*auditor.minority_of(now, sizes).tolist()))
        allowance = target.allowance - len(own.skipped)
        unasked = Unasked(np.append(counts, given), auditor.error_rates(now), allowance)
        attempt = next_attempt(now.audits.values(), batch)
        return Estimate(len(batch), target, unasked, len(known.rows), attempt)

    def _begin(self, now: Round, batch: range, doubts: Doubts, step: Step) -> Audited | None:
        scores = self._labeler.score(step, batch, now.known, now.held_out)
        given = now.known.unverified.rows
        own = doubts.grades[(given >= batch.start) & (given < batch.stop)]
        snapshot = Snapshot.take(scores, now.known.within(batch), own)
        if begun := auditor.begin(now, batch, snapshot, step.report):
            self._frozen_steps = {begun.audit.number: lambda: step}
        return begun

    def _audited(
        self,
        now: Round,
        audited: list[Audited],
        estimates: list[Estimate],
        step: Callable[[], Step],
        relabeled: bool,
    ) -> Outcome:
        outlook, certificate, questions = _outlook(now, audited, estimates), None, Questions()
        if asking := next((each for each in audited if not each.certificate), None):
            questions, rows = asking.questions(now.queue_size), asking.audit.rows
            whole = len(rows) == len(self.task.pool)
            what = "the table is" if whole else f"rows {rows.start + 1:,} to {rows.stop:,} are"
            detail = (
                "Checking the labels on random rows, to prove that "
                f"{percent_at_least(asking.target.accuracy)} of {what} right."
            )
        else:
            certificate = audited[0].certificate
            if len(audited) > 1 or certificate is None:
                is_trivial = audited[-1].target.is_trivial
                certificate = joint_certificate([each.evidence for each in audited], is_trivial)
            now.request = AuditRequest.NONE
            bound = certificate.accuracy_at_least
            outlook.estimated_accuracy = max(outlook.estimated_accuracy or 0, bound)
            detail = (
                f"At least {percent_at_least(bound)} of the labels match what your annotators "
                f"would say, with {percent_at_least(certificate.confidence)} confidence."
            )
        return Outcome(
            round=now,
            step=step,
            ask=questions.rows,
            reasons=questions.reasons,
            state=now.state(),
            phase=State.CERTIFIED if certificate else State.AUDITING,
            detail=detail,
            report=max(now.running, key=lambda each: each.number).report,
            outlook=outlook,
            certificate=certificate,
            certificates=_certificates(audited),
            shortfalls=now.shortfalls,
            relabeled=relabeled,
        )


def _has_unlabeled(now: Round, step: Step, may_ask) -> bool:
    return int(may_ask.sum() - may_ask[now.known.rows].sum()) > len(step.ask)


def _certificates(audited: list[Audited]) -> dict[int, Certificate]:
    return {each.audit.number: each.certificate for each in audited if each.certificate}


def _outlook(now: Round, audited: list[Audited], estimates: list[Estimate]) -> Outlook:
    parts = [(len(e.audit.rows), e.verdict.outlook) for e in audited]
    parts += [(e.rows, e.outlook()) for e in estimates]
    if sum(n for n, _ in parts) < len(now.task.pool):
        return Outlook(target_accuracy=now.goal.target_accuracy)
    return parts[-1][1].model_copy(
        update={
            "estimated_accuracy": sum(n * o.estimated_accuracy for n, o in parts)
            / len(now.task.pool)
        }
    )


def _is_due(
    now: Round, audited: list[Audited], doubts: Doubts, step: Step, estimate: Estimate
) -> bool:
    if estimate.is_exhausted:
        return True
    if not all(each.certificate for each in audited):
        return False
    if now.request == AuditRequest.NOW:
        return True
    if estimate.is_blocked:
        return False
    if step.ended:
        return step.ended == BUDGET_SPENT or not len(
            doubts.rechecks(now.may_ask(*now.open_batches), ASKED_FIRST)
        )
    checked = len(now.guesses.checked(now.known)[0]) + 3 * len(
        now.given.checked(KnownLabels(now.known.trusted))[0]
    )
    return step.reason != AskReason.START and estimate.favours_audit(checked)
