"""Begins, judges and ends the audits of one round."""

from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np

from rowcall.domain.audit import AuditProgress, AuditRequest, Certificate, Outlook
from rowcall.domain.nouns import AskReason, Standing
from rowcall.learning.annotators.slips import sure_below
from rowcall.learning.arrays import Ints, no_rows
from rowcall.learning.audit.batches import next_attempt, open_batches
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.frozen import Frozen, draw_order, places_in
from rowcall.learning.audit.outlook import with_proof
from rowcall.learning.audit.proof import settle
from rowcall.learning.audit.ranges import ErrorRates
from rowcall.learning.audit.scores import per_stratum
from rowcall.learning.audit.target import Target
from rowcall.learning.claims.base import Claim
from rowcall.learning.methods.base import Step
from rowcall.learning.questions import Questions
from rowcall.learning.state import Round

_RELABELED = "A file or a rule changed some of its labels."
_LOOKING = "Some answers await a second look."


@dataclass(frozen=True)
class Audited:
    """A batch whose labels are frozen."""

    audit: AuditProgress
    evidence: Evidence
    target: Target
    outlook: Outlook
    restart_is_cheaper: bool
    certificate: Certificate | None
    looks: Ints

    def questions(self, claim: Claim) -> Questions:
        """The looks that are due, and then the next draws, in turn with the claim's leads."""
        evidence, batch, count = self.evidence, self.audit.rows, claim.now.queue_size
        split = evidence.known.standing(Standing.SPLIT)
        looks = np.append(
            split[evidence.frozen.places[split] < 0] + batch.start, self.looks[:count]
        )
        draws, leads = evidence.next_rows(count) + batch.start, claim.leads(batch, evidence)
        turns = chain(looks, *zip_longest(draws, leads))
        rows = np.array([row for row in dict.fromkeys(turns) if row is not None], dtype=np.int64)
        is_look = np.isin(rows, claim.now.known.trusted.rows)
        reasons = [AskReason.SECOND_LOOK if each else AskReason.AUDIT for each in is_look]
        return Questions(rows, reasons)


def judge_all(claim: Claim) -> list[Audited]:
    """The audits that go on, in the order of their rows."""
    now = claim.now
    for audit in list(now.audits.values()):
        if not (audit.is_running or audit.is_spent) and (frozen := now.frozen(audit)):
            # Answers may have come between its last round and its end, and have led to that.
            known = now.known.within(audit.rows)
            seen = np.append(known.answers.rows, known.skipped)
            is_spent = bool((frozen.places[seen] >= 0).any())
            now.audits[audit.number] = replace(audit, is_spent=is_spent)
    return [found for audit in now.running if (found := judge_one(claim, audit))]


def judge_one(claim: Claim, audit: AuditProgress) -> Audited | None:
    now, batch = claim.now, audit.rows
    frozen = now.frozen(audit)
    assert frozen is not None
    evidence = Evidence(frozen, now.known.within(batch), audit.attempt)
    target = claim.target(batch, evidence)
    settled, shortfall = settle(evidence, audit, target.allowance)
    is_certified = audit.proof is not None and audit.proof.allowance <= target.allowance
    looks = no_rows() if is_certified and not shortfall else claim.looks(batch, evidence)
    if len(looks) and not shortfall:
        settled, shortfall = audit, _LOOKING
    if settled.proof and not audit.proof:  # The draws tell what to expect of the next batch.
        claim.remember(batch, evidence)
    if evidence.is_relabeled:
        shortfall = _RELABELED
    is_spent = audit.is_spent or evidence.has_draws
    audit = now.audits[audit.number] = replace(settled, is_spent=is_spent)
    if shortfall:
        now.shortfalls[audit.number] = shortfall
    if claim.is_lost(audit, evidence, target) or evidence.is_relabeled or _can_grow(now, audit):
        drop(claim, audit, evidence)
        return None
    forecast = claim.forecast(batch, evidence, target, is_proved=not shortfall)
    certificate = None if shortfall else claim.certificate([evidence], target)
    outlook = with_proof(forecast.outlook, certificate.accuracy_at_least if certificate else None)
    return Audited(
        audit, evidence, target, outlook, forecast.restart_is_cheaper, certificate, looks
    )


def _can_grow(now: Round, audit: AuditProgress) -> bool:
    """Whether it has cost nothing so far, and its batch would take in appended rows without it."""
    if audit.is_spent or audit.proof:
        return False
    others = [each for each in now.audits.values() if each.number != audit.number]
    return audit.rows not in open_batches(others, len(now.task.pool))


def drop(claim: Claim, audit: AuditProgress, evidence: Evidence) -> None:
    now = claim.now
    now.audits[audit.number] = replace(audit, is_running=False)
    claim.remember(audit.rows, evidence)
    # An owner began it, or raised the target.
    if not (now.seeks_certificate or evidence.frozen.is_by_count):
        now.request = AuditRequest.UNTIL_CERTIFIED


def begin(claim: Claim, batch: range, step: Step, rates: ErrorRates) -> Audited | None:
    """Freeze the labels. None, with no risk spent, if skipped rows rule a certificate out."""
    now, design = claim.now, claim.design(batch, step)
    known, snapshot, sought = now.known.within(batch), design.snapshot, now.task.sought
    allowance = design.target.allowance - len(known.skipped)
    if allowance < 0:
        return None
    rows = known.open_rows(len(batch)) if design.draws else no_rows()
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
        stake_shares=design.shares,
        is_sure=(rates.likely < sure_below(now.known)) & now.goal.second_look,
        label_counts=np.bincount(snapshot.labels, minlength=now.task.class_count),
        minority=design.minority,
        sought=no_rows() if sought is None else np.array([sought]),
    )
    audit = AuditProgress(number, batch, attempt, report=step.report)
    now.freeze(audit, frozen)
    return judge_one(claim, audit)
