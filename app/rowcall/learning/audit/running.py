"""One round of a running audit: certify, go on, or advise a restart."""

import math
from dataclasses import dataclass

import numpy as np

from rowcall.domain.audit import Certificate, Goal, Outlook, percent_at_least
from rowcall.learning.audit.calibration import Guesses
from rowcall.learning.audit.certificate import certificate_for
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.ledger import Ledger
from rowcall.learning.audit.target import target_for

SHORTEST_TRIAL, LONGEST_TRIAL = 40, 100
DROP_MARGIN = 1.6
"""Forecasts are noisy and a restart cannot be taken back, so it must look this much cheaper."""


@dataclass(frozen=True)
class Verdict:
    outlook: Outlook
    detail: str
    certificate: Certificate | None = None
    restart_is_cheaper: bool = False


def judge(evidence: Evidence, guesses: Guesses, ledger: Ledger, goal: Goal) -> Verdict | None:
    """Updates the ledger. None when the rows that count as wrong rule a certificate out."""
    rows = len(evidence.frozen.places)
    target = target_for(goal.target_accuracy, rows, evidence.frozen.largest_class.item())
    holds = _settle(evidence, ledger, target.allowance)
    if evidence.written_off > target.allowance:
        return None
    rates = (guesses.record(evidence.answers) + evidence.record()).error_rates()
    unasked = evidence.unasked(rates, target.allowance)
    outlook = Outlook(
        estimated_accuracy=1 - (unasked.errors + evidence.written_off) / rows,
        target_accuracy=target.accuracy,
        answers_left=0,
        audited_rows=evidence.audited_rows,
        withdrawn=ledger.withdrawn,
    )
    if holds:
        return _certified(certificate_for(evidence, target.allowance), outlook)
    left = evidence.draws_left(unasked)
    afresh = unasked.cost_with_training(ledger.audits + 1, len(evidence.answers.rows))
    at_best = min(left, evidence.draws_left_at_this_pace(unasked))
    outlook.answers_left = max(math.ceil(left), 1)
    return Verdict(
        outlook,
        "Checking the model's labels on random rows, to prove that "
        f"{percent_at_least(target.accuracy)} of the table is right.",
        restart_is_cheaper=_is_worth_dropping(len(evidence.draws), at_best, afresh, unasked),
    )


def _is_worth_dropping(draws: int, left: float, afresh: float, unasked: Unasked) -> bool:
    """The more a restart would cost, the longer the audit gets to show that none is needed."""
    trial = np.clip(afresh / 20, SHORTEST_TRIAL, LONGEST_TRIAL)
    # Far off target, an audit is labeling by hand in random order, and any training beats that.
    is_far_off = unasked.errors > DROP_MARGIN * unasked.allowance
    limit = min(DROP_MARGIN * afresh, unasked.exhaustive_length / 2 if is_far_off else np.inf)
    return bool(draws >= trial and left > limit + SHORTEST_TRIAL)


def _settle(evidence: Evidence, ledger: Ledger, allowance: int) -> bool:
    """Issue, keep or withdraw the certificate, and say whether one stands."""
    earlier = ledger.certified
    if earlier is not None and evidence.contradicts(np.array(earlier, dtype=np.int64)):
        ledger.fewest_draws = max(len(earlier), len(evidence.draws)) + 1
        ledger.withdraw("An answer in the audit was changed or undone.")
    tested = len(evidence.draws) >= ledger.fewest_draws and evidence.proves(allowance)
    if tested or evidence.unanswered <= allowance:
        ledger.certify(evidence.given.tolist(), allowance)
    elif allowance < ledger.allowance:
        ledger.withdraw("The target was raised above what the audit had proved.")
    else:
        ledger.withdraw("Rows that it counted on were skipped, or their answers changed.")
    return ledger.certified is not None


def _certified(certificate: Certificate, outlook: Outlook) -> Verdict:
    bound = certificate.accuracy_at_least
    outlook.estimated_accuracy = max(outlook.estimated_accuracy or 0, bound)
    detail = (
        f"At least {percent_at_least(bound)} of the labels match what your annotators would say, "
        f"with {percent_at_least(certificate.confidence)} confidence."
    )
    return Verdict(outlook, detail, certificate)
