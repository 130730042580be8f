"""One round of a running audit: certify, go on, or advise a restart."""

from dataclasses import dataclass, replace

import numpy as np

from rowcall.domain.audit import (
    AuditProgress,
    AuditRequest,
    Certificate,
    Outlook,
    Proof,
    percent_at_least,
)
from rowcall.learning.audit.calibration import count_errors
from rowcall.learning.audit.certificate import certificate_for
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.audit.outlook import outlook_for, says_enough, with_proof
from rowcall.learning.audit.posterior import Signs, model_rates
from rowcall.learning.audit.prospects import Prospects
from rowcall.learning.audit.ranges import Range
from rowcall.learning.audit.target import Target
from rowcall.learning.models.out_of_sample import OutOfSample


@dataclass(frozen=True)
class Verdict:
    outlook: Outlook
    detail: str
    certificate: Certificate | None = None
    restart_is_cheaper: bool = False


def settle(
    evidence: Evidence, audit: AuditProgress, allowance: int
) -> tuple[AuditProgress, str | None]:
    """The audit with its latest proof and, unless that holds today, the reason why not."""
    proof, draws = audit.proof, len(evidence.draws)
    is_changed = proof is not None and evidence.contradicts(np.array(proof.draws, dtype=np.int64))
    if proof and is_changed and audit.fewest_draws <= len(proof.draws):
        audit = replace(audit, fewest_draws=max(len(proof.draws), draws) + 1)
    is_tested = draws >= audit.fewest_draws and evidence.proves(allowance)
    if is_tested or evidence.unanswered <= allowance:
        proof = Proof(evidence.given.tolist(), allowance)
        return replace(audit, proof=proof, request=AuditRequest.NONE), None
    if is_changed:
        return audit, "An answer in the audit was changed or undone."
    if proof and allowance < proof.allowance:
        return audit, "The target was raised above what the audit had proved."
    return audit, "Rows that it counted on were skipped, or their answers changed."


def judge(evidence: Evidence, past: OutOfSample, target: Target, is_proved: bool) -> Verdict:
    frozen, known, draws = evidence.frozen, evidence.known, len(evidence.draws)
    rows, labels = len(frozen.places), len(known.rows)
    examples = np.bincount(frozen.known_before(known).labels, minlength=len(frozen.label_counts))
    signs = Signs(frozen.grade_counts, frozen.label_counts, examples)
    record, drawn = count_errors(past, known), evidence.error_counts()
    rates = model_rates(signs, record, drawn)
    unasked, capital = evidence.unasked(rates, target.allowance), evidence.capital(target.allowance)
    prospects = Prospects(unasked, frozen.grade_weights, capital, draws, evidence.audit, labels)
    is_known = is_proved or says_enough(rows, unasked, labels, record + drawn)
    left = Range(0, 0, 0) if is_proved else prospects.answers_left
    outlook = outlook_for(rows, target, unasked, left, is_known)
    outlook.audited_rows = evidence.audited_rows
    if is_proved:
        return _certified(certificate_for(evidence, target.allowance), outlook)
    return Verdict(
        outlook,
        "Checking the model's labels on random rows, to prove that "
        f"{percent_at_least(target.accuracy)} of the table is right.",
        restart_is_cheaper=prospects.restart_is_cheaper,
    )


def _certified(certificate: Certificate, outlook: Outlook) -> Verdict:
    bound = certificate.accuracy_at_least
    detail = (
        f"At least {percent_at_least(bound)} of the labels match what your annotators would say, "
        f"with {percent_at_least(certificate.confidence)} confidence."
    )
    return Verdict(with_proof(outlook, bound), detail, certificate)
