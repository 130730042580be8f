"""One round of a running audit: certify, go on, or advise a restart."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rowcall.domain.audit import (
    AuditProgress,
    Outlook,
    Proof,
)
from rowcall.learning.arrays import Floats
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.target import Target

SHORTEST_TRIAL, LONGEST_TRIAL = 40, 100
DROP_MARGIN = 1.6
"""Forecasts are noisy and a restart cannot be taken back, so it must look this much cheaper."""


@dataclass(frozen=True)
class Verdict:
    outlook: Outlook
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
        return replace(audit, proof=proof), None
    if is_changed:
        return audit, "An answer in the audit was changed or undone."
    if proof and allowance < proof.allowance:
        return audit, "The target was raised above what the audit had proved."
    return audit, "Rows that it counted on were skipped, or their answers changed."


def judge(
    evidence: Evidence, rates: Floats, target: Target, labels: int, is_proved: bool
) -> Verdict:
    unasked = evidence.unasked(rates, target.allowance)
    outlook = Outlook(
        estimated_accuracy=1
        - (unasked.errors + evidence.written_off) / len(evidence.frozen.places),
        target_accuracy=target.accuracy,
        answers_left=0,
        is_target_trivial=target.is_trivial,
        audited_rows=evidence.audited_rows,
    )
    if is_proved:
        return Verdict(outlook)
    left = evidence.draws_left(unasked)
    afresh = unasked.cost_with_training(evidence.attempt + 1, labels)
    at_best = min(left, evidence.draws_left_at_this_pace(unasked))
    outlook.answers_left = max(math.ceil(left), 1)
    return Verdict(
        outlook,
        restart_is_cheaper=_is_worth_dropping(len(evidence.draws), at_best, afresh, unasked),
    )


def _is_worth_dropping(draws: int, left: float, afresh: float, unasked: Unasked) -> bool:
    """The more a restart would cost, the longer the audit gets to show that none is needed."""
    trial = np.clip(afresh / 20, SHORTEST_TRIAL, LONGEST_TRIAL)
    # Far off target, an audit is labeling by hand in random order, and any training beats that.
    is_far_off = unasked.errors > DROP_MARGIN * unasked.allowance
    limit = min(DROP_MARGIN * afresh, unasked.exhaustive_length / 2 if is_far_off else np.inf)
    return bool(draws >= trial and left > limit + SHORTEST_TRIAL)
