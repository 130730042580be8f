"""The loop through which both the worker and the simulator drive a method and its audit."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.audit import AuditProgress, AuditRequest, Certificate, Goal, Outlook
from rowcall.domain.method_settings.base import MethodSettings
from rowcall.domain.nouns import AskReason, State
from rowcall.domain.rounds import RoundReport
from rowcall.learning.arrays import Ints, SavedState, no_rows
from rowcall.learning.audit.betting import SHARES
from rowcall.learning.audit.calibration import count_errors, with_predictions
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.frozen import Frozen, Snapshot, draw_order, places_in
from rowcall.learning.audit.posterior import Signs, model_rates
from rowcall.learning.audit.readiness import Estimate, Sample
from rowcall.learning.audit.running import Verdict, judge, settle
from rowcall.learning.audit.scores import Scores, per_grade
from rowcall.learning.audit.target import target_for
from rowcall.learning.labeler import SCORING_BLOCK, Labeler, open_rows
from rowcall.learning.methods.base import Step
from rowcall.learning.methods.registry import MethodSpec
from rowcall.learning.models.model import Scorer
from rowcall.learning.models.out_of_sample import OutOfSample
from rowcall.learning.task import KnownLabels, Task

__all__ = ["Fit", "Loop", "LoopState", "Outcome", "Scores"]

_NO_AUDIT = Goal()
_TOO_MANY_SKIPS = (
    "More rows were skipped than the target allows to be wrong, so label some of them or lower "
    "the target to get a certificate."
)


@dataclass(frozen=True)
class LoopState:
    """All that one round hands to the next."""

    arrays: Mapping[str, SavedState] = field(default_factory=dict)
    """Named groups. One that has not changed is the same object, and one left out is gone."""
    audit: AuditProgress = field(default_factory=AuditProgress)

    @property
    def frozen(self) -> Frozen | None:
        return Frozen(**self.arrays["frozen"]) if self.audit.is_running else None


@dataclass(frozen=True)
class Fit:
    source: Step | Frozen
    """Where the table's labels come from."""
    step: Callable[[], Step]
    """The step that gave them. Frozen labels outlast their model, so this may have to repeat it."""

    @property
    def scorer(self) -> Scorer | None:
        """For rows outside the table. None while there is no label to learn from."""
        return self.step().scorer


@dataclass(frozen=True)
class Outcome(Fit):
    ask: Ints
    reason: AskReason
    state: LoopState
    phase: State
    detail: str
    report: RoundReport
    outlook: Outlook
    certificate: Certificate | None
    shortfall: str | None
    """Why an earlier certificate, if there is one, does not hold after this round's audit."""
    relabeled: bool
    """False when the model's labels are exactly those of the round before."""


@dataclass
class _Round:
    """One round's inputs, and the state as the round changes it."""

    known: KnownLabels
    queue_size: int
    goal: Goal
    arrays: dict[str, SavedState]
    audit: AuditProgress
    shortfall: str | None = None

    @property
    def predictions(self) -> OutOfSample:
        return OutOfSample.load(self.arrays.get("guesses", {}))

    @property
    def seeks_certificate(self) -> bool:
        return self.goal.automatic or self.audit.request != AuditRequest.NONE

    def remember(self, rows: Ints, labels: Ints, grades: NDArray[np.uint8]) -> None:
        self.arrays["guesses"] = with_predictions(self.predictions, rows, labels, grades).saved()

    def state(self) -> LoopState:
        if self.audit.request == AuditRequest.NOW:
            self.audit = replace(self.audit, request=AuditRequest.UNTIL_CERTIFIED)
        if not self.audit.is_running:
            self.arrays.pop("frozen", None)
        return LoopState(self.arrays, self.audit)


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
        now = _Round(known, queue_size, goal, dict(state.arrays), state.audit)
        if "method" not in now.arrays:
            now.arrays.pop("guesses", None)  # Another model made them, maybe of other classes.
        if frozen := state.frozen:
            return self._audit(now, frozen)
        return self._label(now, self._step(now))

    def restore(self, known: KnownLabels, state: LoopState, queue_size: int) -> Fit:
        """The labels and the model of the round that left this state. It decides nothing."""
        if frozen := state.frozen:
            return Fit(frozen, self._frozen_step(known, state, queue_size, frozen))
        step = self._labeler.repeat(known, state.arrays.get("method", {}), queue_size)
        return Fit(step, lambda: step)

    def score(self, fit: Fit) -> Iterator[Scores]:
        """Label every row, a block at a time, so that memory does not grow with the table."""
        if isinstance(fit.source, Frozen):
            return fit.source.scores(self.task.class_count, SCORING_BLOCK)
        return self._labeler.score(fit.source)

    def _step(self, now: _Round) -> Step:
        step = self._labeler.step(now.known, now.arrays.get("method", {}), now.queue_size)
        self._has_ended = step.ended is not None
        return step

    def _audit(self, now: _Round, frozen: Frozen) -> Outcome:
        evidence = Evidence(frozen, now.known, now.audit.number)
        rows, largest = len(frozen.places), frozen.largest_class.item()
        target = target_for(now.goal.target_accuracy, rows, largest)
        now.audit, now.shortfall = settle(evidence, now.audit, target.allowance)
        if evidence.written_off > target.allowance:
            return self._drop(now, evidence, self._step(now))
        verdict = judge(evidence, now.predictions, target, is_proved=now.shortfall is None)
        if verdict.restart_is_cheaper and not self._has_ended:
            step = self._step(now)
            if not step.ended:
                return self._drop(now, evidence, step)
        return self._audited(now, evidence, verdict)

    def _drop(self, now: _Round, evidence: Evidence, step: Step) -> Outcome:
        now.audit = replace(now.audit, is_running=False)
        now.remember(*evidence.predictions())
        if not now.seeks_certificate:  # An owner began it, or raised the target.
            now.audit = replace(now.audit, request=AuditRequest.UNTIL_CERTIFIED)
        return self._label(now, step)

    def _audited(self, now: _Round, evidence: Evidence, verdict: Verdict) -> Outcome:
        state = now.state()
        return Outcome(
            source=evidence.frozen,
            step=self._frozen_step(now.known, state, now.queue_size, evidence.frozen),
            ask=no_rows() if verdict.certificate else evidence.next_rows(now.queue_size),
            reason=AskReason.AUDIT,
            state=state,
            phase=State.CERTIFIED if verdict.certificate else State.AUDITING,
            detail=verdict.detail,
            report=now.audit.report,
            outlook=verdict.outlook,
            certificate=verdict.certificate,
            shortfall=now.shortfall,
            relabeled=False,
        )

    def _frozen_step(
        self, known: KnownLabels, state: LoopState, queue_size: int, frozen: Frozen
    ) -> Callable[[], Step]:
        if state.audit.number not in self._frozen_steps:
            before = (frozen.known_before(known), state.arrays.get("method", {}), queue_size)
            self._frozen_steps = {state.audit.number: cache(partial(self._labeler.repeat, *before))}
        return self._frozen_steps[state.audit.number]

    def _label(self, now: _Round, step: Step) -> Outcome:
        now.arrays["method"] = step.state
        if step.scorer is None or not (self._estimates or now.seeks_certificate):
            return _labeled(now, step, Outlook(target_accuracy=now.goal.target_accuracy))
        is_open = open_rows(len(self.task.pool), now.known)
        estimate = self._estimate(now, step, is_open)
        detail = None
        if now.seeks_certificate:
            is_due = now.audit.request == AuditRequest.NOW or estimate.is_exhausted
            is_due = is_due or (not estimate.is_blocked and _is_ready(step, estimate))
            if is_due and (outcome := self._begin(now, step, estimate, is_open)):
                return outcome
            if is_due or estimate.is_blocked:
                detail = _TOO_MANY_SKIPS
        now.remember(step.ask, *self._labeler.grade(step, step.ask))
        return _labeled(now, step, estimate.outlook(), detail)

    def _estimate(self, now: _Round, step: Step, is_open: NDArray[np.bool_]) -> Estimate:
        grade, known = partial(self._labeler.grade, step), now.known
        wanted = now.goal.target_accuracy
        is_thorough = wanted is None and now.seeks_certificate
        largest, sizes, counts = self._sample.tally(grade, known, is_open, is_thorough)
        target = target_for(wanted, len(is_open), largest)
        skipped = len(is_open) - int(is_open.sum()) - len(known.rows)
        signs = Signs(counts, sizes, np.bincount(known.labels, minlength=len(sizes)))
        record = count_errors(now.predictions, known)
        unasked = Unasked(counts, model_rates(signs, record), target.allowance - skipped)
        return Estimate(
            len(is_open), target, unasked, len(known.rows), record, now.audit.number + 1
        )

    def _begin(
        self, now: _Round, step: Step, estimate: Estimate, is_open: NDArray[np.bool_]
    ) -> Outcome | None:
        """Freeze the labels. None, with no risk spent, if skipped rows rule a certificate out."""
        snapshot, rows = Snapshot.take(self._labeler.score(step)), np.flatnonzero(is_open)
        largest = snapshot.class_sizes(now.known, self.task.class_count).max(keepdims=True)
        target = target_for(now.goal.target_accuracy, len(is_open), largest.item())
        allowance = target.allowance - (len(is_open) - len(rows) - len(now.known.rows))
        if allowance < 0:
            return None
        now.audit = AuditProgress(
            now.audit.number + 1, True, step.report, request=now.audit.request
        )
        counts = per_grade(snapshot.grades[rows])
        weights = Unasked(counts, estimate.unasked.rates, allowance).weights()
        order = draw_order(rows, weights[snapshot.grades[rows]], self.task.seed, now.audit.number)
        frozen = Frozen(
            **vars(snapshot),
            order=order,
            places=places_in(order, len(is_open)),
            grade_counts=counts,
            grade_weights=weights,
            stake_shares=SHARES,
            label_counts=np.bincount(snapshot.labels, minlength=self.task.class_count),
            largest_class=largest,
        )
        now.arrays["frozen"] = frozen.saved()
        self._frozen_steps = {now.audit.number: lambda: step}
        return replace(self._audit(now, frozen), relabeled=True)


def _is_ready(step: Step, estimate: Estimate) -> bool:
    return bool(step.ended) or (step.reason != AskReason.START and estimate.favours_audit)


def _labeled(now: _Round, step: Step, outlook: Outlook, detail: str | None = None) -> Outcome:
    return Outcome(
        source=step,
        step=lambda: step,
        ask=step.ask,
        reason=step.reason,
        state=now.state(),
        phase=State.FINISHED if step.ended else State.LABELING,
        detail=detail or step.ended or step.report.summary,
        report=step.report,
        outlook=outlook,
        certificate=None,
        shortfall=now.shortfall,
        relabeled=True,
    )
