"""Begins, judges and ends the audits of one round."""

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from rowcall.domain.audit import AuditProgress, AuditRequest, Certificate, Outlook
from rowcall.domain.nouns import AskReason, Standing
from rowcall.domain.rounds import RoundReport
from rowcall.learning import estimator
from rowcall.learning.annotators.slips import sure_below
from rowcall.learning.audit.batches import next_attempt, open_batches
from rowcall.learning.audit.betting import SHARES
from rowcall.learning.audit.certificate import certificate_for
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.frozen import Frozen, Snapshot, class_sizes, draw_order, places_in
from rowcall.learning.audit.outlook import with_proof
from rowcall.learning.audit.proof import settle
from rowcall.learning.audit.ranges import ErrorRates
from rowcall.learning.audit.scores import per_stratum
from rowcall.learning.audit.target import Target, target_for
from rowcall.learning.questions import Questions
from rowcall.learning.state import Round

_RELABELED = "A file or a rule changed some of its labels."


@dataclass(frozen=True)
class Audited:
    """A batch whose labels are frozen."""

    audit: AuditProgress
    evidence: Evidence
    target: Target
    outlook: Outlook
    restart_is_cheaper: bool
    certificate: Certificate | None

    def questions(self, count: int) -> Questions:
        """The next draws. First come any third looks that were due at the freeze."""
        known, frozen = self.evidence.known, self.evidence.frozen
        split = known.standing(Standing.SPLIT)
        rows = np.append(split[frozen.places[split] < 0], self.evidence.next_rows(count))
        is_look = np.isin(rows, known.trusted.rows)
        reasons = [AskReason.SECOND_LOOK if each else AskReason.AUDIT for each in is_look]
        return Questions(rows + self.audit.rows.start, reasons)


def judge_all(now: Round) -> list[Audited]:
    """The audits that go on, in the order of their rows."""
    for audit in list(now.audits.values()):
        if not (audit.is_running or audit.is_spent) and (frozen := now.frozen(audit)):
            # Answers may have come between its last round and its end, and have led to that.
            known = now.known.within(audit.rows)
            seen = np.append(known.answers.rows, known.skipped)
            is_spent = bool((frozen.places[seen] >= 0).any())
            now.audits[audit.number] = replace(audit, is_spent=is_spent)
    return [found for audit in now.running if (found := judge_one(now, audit))]


def judge_one(now: Round, audit: AuditProgress) -> Audited | None:
    frozen = now.frozen(audit)
    assert frozen is not None
    evidence = Evidence(frozen, now.known.within(audit.rows), audit.attempt)
    minority = frozen.minority_share(evidence.corrected)
    target = target_for(now.goal.target_accuracy, len(audit.rows), minority)
    had_proof, (audit, shortfall) = audit.proof, settle(evidence, audit, target.allowance)
    if audit.proof and not had_proof:  # The draws tell what to expect of the next batch.
        _remember_draws(now, audit, evidence)
    if evidence.is_relabeled:
        shortfall = _RELABELED
    audit = now.audits[audit.number] = replace(audit, is_spent=audit.is_spent or evidence.has_draws)
    if shortfall:
        now.shortfalls[audit.number] = shortfall
    if evidence.written_off > target.allowance or evidence.is_relabeled or _can_grow(now, audit):
        drop(now, audit, evidence)
        return None
    forecast = estimator.in_audit(now, audit.rows, evidence, target, is_proved=not shortfall)
    certificate, outlook = None, forecast.outlook
    if not shortfall:
        certificate = certificate_for(evidence, target)
        outlook = with_proof(outlook, certificate.accuracy_at_least)
    return Audited(audit, evidence, target, outlook, forecast.restart_is_cheaper, certificate)


def _remember_draws(now: Round, audit: AuditProgress, evidence: Evidence) -> None:
    rows, labels, strata = evidence.predictions()
    now.remember(rows + audit.rows.start, labels, strata)


def _can_grow(now: Round, audit: AuditProgress) -> bool:
    """Whether it has cost nothing so far, and its batch would take in appended rows without it."""
    if audit.is_spent or audit.proof:
        return False
    others = [each for each in now.audits.values() if each.number != audit.number]
    return audit.rows not in open_batches(others, len(now.task.pool))


def drop(now: Round, audit: AuditProgress, evidence: Evidence) -> None:
    now.audits[audit.number] = replace(audit, is_running=False)
    _remember_draws(now, audit, evidence)
    if not now.seeks_certificate:  # An owner began it, or raised the target.
        now.request = AuditRequest.UNTIL_CERTIFIED


def begin(
    now: Round, batch: range, snapshot: Snapshot, rates: ErrorRates, report: RoundReport
) -> Audited | None:
    """Freeze the labels. None, with no risk spent, if skipped rows rule a certificate out."""
    known = now.known.within(batch)
    is_open = np.ones(len(batch), dtype=bool)
    is_open[known.trusted.rows] = is_open[known.skipped] = False
    rows = np.flatnonzero(is_open)
    label_counts = np.bincount(snapshot.labels, minlength=now.task.class_count)
    minority = estimator.minority_with(now, class_sizes(label_counts, snapshot.labels, known))
    target = target_for(now.goal.target_accuracy, len(batch), Fraction(*minority.tolist()))
    allowance = target.allowance - len(known.skipped)
    if allowance < 0:
        return None
    number, attempt = max(now.audits, default=0) + 1, next_attempt(now.audits.values(), batch)
    counts = per_stratum(snapshot.grades[rows])
    weights = Unasked(counts, rates, allowance).weights()
    order = draw_order(rows, weights[snapshot.grades[rows]], now.task.seed, number)
    frozen = Frozen(
        **vars(snapshot),
        order=order,
        places=places_in(order, len(batch)),
        grade_counts=counts,
        grade_weights=weights,
        stake_shares=SHARES,
        is_sure=(rates.likely < sure_below(now.known)) & now.goal.second_look,
        label_counts=label_counts,
        minority=minority,
    )
    audit = AuditProgress(number, batch, attempt, report=report)
    now.freeze(audit, frozen)
    return judge_one(now, audit)
