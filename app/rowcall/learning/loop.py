"""The loop through which both the worker and the simulator drive a method and its audit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.audit import Certificate, Goal, Outlook
from rowcall.domain.method_settings.base import MethodSettings
from rowcall.domain.nouns import AskReason, State
from rowcall.domain.rounds import RoundReport
from rowcall.learning.audit.calibration import Guesses
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.frozen import Frozen, Snapshot, draw_order, places_in
from rowcall.learning.audit.ledger import Ledger
from rowcall.learning.audit.readiness import Estimate, Sample
from rowcall.learning.audit.running import Verdict, judge
from rowcall.learning.audit.scores import Scores, per_grade
from rowcall.learning.audit.target import target_for
from rowcall.learning.labeler import SCORING_BLOCK, Labeler, open_rows
from rowcall.learning.method import Answers, Ints, SavedState, Scorer, Step, Task, no_rows

__all__ = ["Loop", "LoopState", "Outcome", "Scores"]

LoopState = Mapping[str, SavedState]
"""Named groups. One that has not changed is the same object, and one that is left out is gone."""

_NO_AUDIT = Goal()
_TOO_MANY_SKIPS = (
    "More rows were skipped than the target allows to be wrong, so label some of them or lower "
    "the target to get a certificate."
)
_SEARCHING = "A class has no example yet, so random rows are checked for it before the audit."


@dataclass(frozen=True)
class Outcome:
    ask: Ints
    reason: AskReason
    state: LoopState
    phase: State
    detail: str
    report: RoundReport
    outlook: Outlook
    certificate: Certificate | None
    relabeled: bool
    """False when the model's labels are exactly those of the round before."""
    scorer: Scorer | None
    """For rows outside the table. None while there is no label to learn from."""
    source: Step | Frozen
    """Where the table's labels come from."""


@dataclass
class _Round:
    """One round's inputs, and the state as the round changes it."""

    answers: Answers
    queue_size: int
    goal: Goal
    groups: dict[str, SavedState]
    ledger: Ledger
    is_requested: bool

    @property
    def guesses(self) -> Guesses:
        return Guesses(**self.groups.get("guesses", {}))

    @property
    def seeks_certificate(self) -> bool:
        return self.goal.automatic or self.ledger.wanted

    def remember(self, new: Guesses) -> None:
        self.groups["guesses"] = self.guesses.with_new(new).saved()

    def state(self) -> LoopState:
        if self.ledger != Ledger.load(self.groups.get("audit")):
            self.groups["audit"] = self.ledger.saved()
        return self.groups


class Loop:
    def __init__(
        self, task: Task, method: str, settings: MethodSettings, estimates: bool = True
    ) -> None:
        """Without `estimates`, a round makes none unless it needs them to start an audit."""
        self.task, self._estimates = task, estimates
        self._labeler = Labeler(task, method, settings)
        self._sample = Sample(task)
        self._frozen_scorers: dict[int, Scorer | None] = {}
        self._has_ended = False

    def advance(
        self, answers: Answers, state: LoopState, queue_size: int, goal: Goal = _NO_AUDIT
    ) -> Outcome:
        """Learn from the answers or audit with them, and choose the next rows to ask about."""
        ledger = Ledger.load(state.get("audit"))
        now = _Round(answers, queue_size, goal, dict(state), ledger, ledger.note_request(goal))
        if change := ledger.note_table(self.task, goal):
            ledger.withdraw(change)
            now.groups.pop("frozen", None)
        if "method" not in state:
            now.groups.pop("guesses", None)  # Another model made them, maybe of other classes.
        if "frozen" in now.groups:
            return self._audit(now, Frozen(**now.groups["frozen"]))
        return self._label(now, self._step(now))

    def score(self, outcome: Outcome) -> Iterator[Scores]:
        """Label every row, a block at a time, so that memory does not grow with the table."""
        if isinstance(outcome.source, Frozen):
            return outcome.source.scores(self.task.class_count, SCORING_BLOCK)
        return self._labeler.score(outcome.source)

    def _step(self, now: _Round) -> Step:
        step = self._labeler.step(now.answers, now.groups.get("method", {}), now.queue_size)
        self._has_ended = step.ended is not None
        return step

    def _audit(self, now: _Round, frozen: Frozen) -> Outcome:
        evidence = Evidence(frozen, now.answers, now.ledger.audits)
        verdict = judge(evidence, now.guesses, now.ledger, now.goal)
        if verdict is None:
            return self._drop(now, evidence, self._step(now))
        if verdict.restart_is_cheaper and not self._has_ended:
            step = self._step(now)
            if not step.ended:
                return self._drop(now, evidence, step)
        return self._audited(now, evidence, verdict)

    def _drop(self, now: _Round, evidence: Evidence, step: Step) -> Outcome:
        del now.groups["frozen"]
        now.remember(evidence.guesses())
        now.ledger.wanted |= not now.goal.automatic  # An owner began it, or raised the target.
        return self._label(now, step)

    def _audited(self, now: _Round, evidence: Evidence, verdict: Verdict) -> Outcome:
        return Outcome(
            ask=no_rows() if verdict.certificate else evidence.next_rows(now.queue_size),
            reason=AskReason.AUDIT,
            state=now.state(),
            phase=State.CERTIFIED if verdict.certificate else State.AUDITING,
            detail=verdict.detail,
            report=now.ledger.report,
            outlook=verdict.outlook,
            certificate=verdict.certificate,
            relabeled=False,
            scorer=self._frozen_scorer(now, evidence.frozen),
            source=evidence.frozen,
        )

    def _frozen_scorer(self, now: _Round, frozen: Frozen) -> Scorer | None:
        if not len(now.answers.rows):
            return None
        if now.ledger.audits not in self._frozen_scorers:
            state, size = now.groups.get("method", {}), now.queue_size
            fit = cache(
                partial(self._labeler.refit, frozen.answers_before(now.answers), state, size)
            )
            self._frozen_scorers = {now.ledger.audits: lambda features: fit()(features)}
        return self._frozen_scorers[now.ledger.audits]

    def _label(self, now: _Round, step: Step) -> Outcome:
        now.groups["method"] = step.state
        if step.scorer is None or not (self._estimates or now.seeks_certificate):
            outlook = Outlook(
                target_accuracy=now.goal.target_accuracy, withdrawn=now.ledger.withdrawn
            )
            return _labeled(now, step, outlook)
        is_open = open_rows(len(self.task.pool), now.answers)
        estimate = self._estimate(now, step, is_open)
        detail = None
        if now.seeks_certificate:
            is_due = now.is_requested or estimate.is_exhausted
            if not is_due and not estimate.is_blocked and _is_ready(now, step, estimate):
                search = self._sample.rows_to_search(now.answers, is_open)
                is_due = not len(search)
                if not is_due:
                    step = replace(step, ask=search[: now.queue_size], ended=None)
                    detail = _SEARCHING
            if is_due and (outcome := self._begin(now, step, estimate, is_open)):
                return outcome
            if is_due or estimate.is_blocked:
                detail = _TOO_MANY_SKIPS
        now.remember(Guesses(step.ask, *self._labeler.grade(step, step.ask)))
        outlook = estimate.outlook(now.ledger.withdrawn)
        if step.reason == AskReason.START:  # A model that has seen few classes is sure of them.
            outlook.estimated_accuracy = outlook.answers_left = None
        return _labeled(now, step, outlook, detail)

    def _estimate(self, now: _Round, step: Step, is_open: NDArray[np.bool_]) -> Estimate:
        grade, answers = partial(self._labeler.grade, step), now.answers
        wanted = now.goal.target_accuracy
        is_thorough = wanted is None and now.seeks_certificate
        largest, counts = self._sample.survey(grade, answers, is_open, is_thorough)
        target = target_for(wanted, len(is_open), largest)
        skipped = len(is_open) - int(is_open.sum()) - len(answers.rows)
        rates = now.guesses.record(answers).error_rates()
        unasked = Unasked(counts, rates, target.allowance - skipped)
        return Estimate(len(is_open), target, unasked, len(answers.rows), now.ledger.audits + 1)

    def _begin(
        self, now: _Round, step: Step, estimate: Estimate, is_open: NDArray[np.bool_]
    ) -> Outcome | None:
        """Freeze the labels. None, with no risk spent, if skipped rows rule a certificate out."""
        snapshot, rows = Snapshot.take(self._labeler.score(step)), np.flatnonzero(is_open)
        largest = snapshot.class_sizes(now.answers, self.task.class_count).max(keepdims=True)
        target = target_for(now.goal.target_accuracy, len(is_open), largest.item())
        allowance = target.allowance - (len(is_open) - len(rows) - len(now.answers.rows))
        if allowance < 0:
            return None
        now.ledger.begin(step.report)
        counts = per_grade(snapshot.grades[rows])
        weights = Unasked(counts, estimate.unasked.error_rates, allowance).weights()
        order = draw_order(rows, weights[snapshot.grades[rows]], self.task.seed, now.ledger.audits)
        frozen = Frozen(
            **vars(snapshot),
            order=order,
            places=places_in(order, len(is_open)),
            grade_counts=counts,
            grade_weights=weights,
            label_counts=np.bincount(snapshot.labels, minlength=self.task.class_count),
            largest_class=largest,
        )
        now.groups["frozen"] = frozen.saved()
        self._frozen_scorers = {now.ledger.audits: step.scorer}
        return replace(self._audit(now, frozen), relabeled=True)


def _is_ready(now: _Round, step: Step, estimate: Estimate) -> bool:
    if step.ended:
        return True
    checked = now.guesses.count_answered(now.answers)
    return step.reason != AskReason.START and estimate.favours_audit(checked)


def _labeled(now: _Round, step: Step, outlook: Outlook, detail: str | None = None) -> Outcome:
    return Outcome(
        ask=step.ask,
        reason=step.reason,
        state=now.state(),
        phase=State.FINISHED if step.ended else State.LABELING,
        detail=detail or step.ended or step.report.summary,
        report=step.report,
        outlook=outlook,
        certificate=None,
        relabeled=True,
        scorer=step.scorer,
        source=step,
    )
