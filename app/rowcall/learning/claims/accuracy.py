"""The claim that few of the table's labels are wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from rowcall.domain.audit import AuditProgress, Certificate, Outlook, percent_at_least
from rowcall.domain.nouns import AskReason
from rowcall.learning.arrays import Ints, no_rows
from rowcall.learning.audit.betting import SHARES
from rowcall.learning.audit.certificate import accuracy_certificate
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.audit.frozen import Snapshot, class_sizes
from rowcall.learning.audit.outlook import of_the_table, with_proof
from rowcall.learning.audit.readiness import Estimate, Sample
from rowcall.learning.audit.scores import grades
from rowcall.learning.audit.target import Target, target_for
from rowcall.learning.claims import accuracy_estimates
from rowcall.learning.claims.base import Design, Forecast, Outlooks, Readiness
from rowcall.learning.labeler import Labeler
from rowcall.learning.methods.base import Step
from rowcall.learning.methods.budget import BUDGET_SPENT
from rowcall.learning.questions import Doubts, Questions
from rowcall.learning.state import Round

SEARCH_ANSWERS = 100
"""If so many show one class only, there is nothing to learn, and an audit searches as well."""


@dataclass
class AccuracyClaim:
    now: Round
    labeler: Labeler
    sample: Sample
    estimates: bool

    @cached_property
    def _doubts(self) -> Doubts:
        return Doubts(self.now, self.labeler.spec)

    def distrusted(self) -> Ints:
        return self._doubts.distrusted()

    def readiness(self, batch: range, step: Step) -> Readiness | None:
        if not self.now.is_estimated(self.estimates):
            return None
        grade = partial(self.labeler.grade, step)
        found = accuracy_estimates.before_audit(self.now, batch, self._doubts, self.sample, grade)
        is_due = self.now.seeks_certificate and self._is_due(batch, step, found)
        return Readiness(
            found.outlook(), found.unasked.rates, found.is_exhausted, found.is_blocked, is_due
        )

    def _is_due(self, batch: range, step: Step, estimate: Estimate) -> bool:
        if estimate.is_blocked or estimate.is_exhausted:
            return False
        if step.ended:
            return step.ended == BUDGET_SPENT or not self._doubts.has_urgent(batch)
        is_one_class = estimate.answers >= SEARCH_ANSWERS and np.ptp(self.now.known.labels) == 0
        return step.reason != AskReason.START and bool(is_one_class or estimate.favours_audit)

    def blank_outlook(self, batch: range) -> Outlook:
        return Outlook(target_accuracy=self.now.goal.target_accuracy)

    def questions(self, step: Step) -> Questions:
        now = self.now
        questions = self._doubts.questions(step, self.labeler.budget_left(now.known))
        if now.is_estimated(self.estimates or self._doubts.may_look):
            labels, probabilities, _ = self.labeler.predict(step, step.ask)
            now.remember(step.ask, labels, grades(labels, probabilities))
            now.held_out = now.held_out.with_asked(step.ask, probabilities)
        return questions

    def design(self, batch: range, step: Step) -> Design:
        now, known, given = self.now, self.now.known.within(batch), self.now.known.unverified.rows
        own = self._doubts.grades[(given >= batch.start) & (given < batch.stop)]
        scores = self.labeler.score(step, batch, now.known, now.held_out)
        snapshot = Snapshot.take(scores, known, own)
        counts = np.bincount(snapshot.labels, minlength=now.task.class_count)
        minority = accuracy_estimates.minority_with(
            now, class_sizes(counts, snapshot.labels, known)
        )
        target = target_for(now.goal.target_accuracy, len(batch), Fraction(*minority.tolist()))
        return Design(snapshot, target, SHARES, minority=minority)

    def target(self, batch: range, evidence: Evidence) -> Target:
        minority = evidence.frozen.minority_share(evidence.corrected)
        return target_for(self.now.goal.target_accuracy, len(batch), minority)

    def is_lost(self, audit: AuditProgress, evidence: Evidence, target: Target) -> bool:
        return evidence.written_off > target.allowance

    def looks(self, batch: range, evidence: Evidence) -> Ints:
        return no_rows()

    def leads(self, batch: range, evidence: Evidence) -> Ints:
        return no_rows()

    def forecast(
        self, batch: range, evidence: Evidence, target: Target, is_proved: bool
    ) -> Forecast:
        return accuracy_estimates.in_audit(self.now, batch, evidence, target, is_proved)

    def remember(self, batch: range, evidence: Evidence) -> None:
        rows, labels, strata = evidence.predictions()
        self.now.remember(rows + batch.start, labels, strata)

    def certificate(self, batches: Sequence[Evidence], target: Target) -> Certificate:
        return accuracy_certificate(batches, target)

    def of_the_table(
        self, frozen: Sequence[Evidence], outlooks: Outlooks, proved: Certificate | None
    ) -> Outlook:
        return with_proof(of_the_table(outlooks), proved.accuracy_at_least if proved else None)

    def checking(self, batch: range, evidence: Evidence, target: Target) -> str:
        is_whole = len(batch) == len(self.now.task.pool)
        what = "the table is" if is_whole else f"rows {batch.start + 1:,} to {batch.stop:,} are"
        share = percent_at_least(target.share)
        return f"Checking the labels on random rows, to prove that {share} of {what} right."

    def statement(self, certificate: Certificate) -> str:
        assert certificate.accuracy_at_least is not None
        bound, sure = map(percent_at_least, (certificate.accuracy_at_least, certificate.confidence))
        return (
            f"At least {bound} of the labels match what your annotators would say, "
            f"with {sure} confidence."
        )
