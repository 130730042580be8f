"""Whether a running audit's proof holds today."""

from dataclasses import replace

import numpy as np

from rowcall.domain.audit import AuditProgress, Proof
from rowcall.learning.audit.evidence import Evidence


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
        if len(evidence.frozen.sought):
            if proof.allowance == len(evidence.frozen.places):
                return audit, "The search goes on after a stop."
            return audit, "The target was raised, or fewer rows count as found."
        return audit, "The target was raised above what the audit had proved."
    return audit, "Rows that it counted on were skipped, or their answers changed."
