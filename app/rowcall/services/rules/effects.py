"""What a change to a rule does to labels, and so to audits and certificates."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from rowcall.db.models import Audit, GuessSource, PredictionSet, Project
from rowcall.services import progress
from rowcall.services.stores import audits, guesses, labels, predictions

Ruled = NDArray[np.int32]
"""For each row from the first, the class that the rules give it, or 0."""


def ruled(session: Session, project: Project) -> Ruled:
    return guesses.ruled_classes(session, project.id, 1, project.row_count)


@contextmanager
def changing(session: Session, project: Project, rule: GuessSource, what: str) -> Iterator[None]:
    """Around every change to a rule. `what` completes "Rule 7 was".

    Annotators can read why an audit ended, so the reason gives only the rule's number.
    """
    before = ruled(session, project)
    yield
    session.flush()
    after = ruled(session, project)
    ended = audits_at_stake(session, project, before, after, rule.round)
    cause = f"Rule {rule.id} was {what}, which affects the audited labels."
    progress.void_audit(session, project, cause, sorted(each.first_row for each in ended))
    if (before != after).any():
        progress.mark_relabeled(session, project)


def audits_at_stake(
    session: Session, project: Project, before: Ruled, after: Ruled, rule_round: int
) -> list[Audit]:
    """Those whose frozen labels do not survive this change to one rule."""
    shown = session.get(PredictionSet, project.prediction_set_id or 0)

    def is_at_stake(audit: Audit) -> bool:
        first, last = audit.first_row, audit.last_row
        old, new = before[first - 1 : last], after[first - 1 : last]
        if not (is_moved := old != new).any():
            return False
        is_moved[labels.given_labels(session, project.id, first, last)[:, 0] - first] = False
        # An audit that began with the rule in force froze the rule's labels as the model's.
        if audit.round > rule_round and (is_moved & (new == 0)).any():
            return True
        is_moved &= new > 0
        if shown and shown.round >= audit.round:  # Or else the frozen labels are not stored yet.
            is_moved &= new != predictions.read(session, shown.id, first, last)["class_id"]
        return bool(is_moved.any())

    return list(filter(is_at_stake, audits.of_accuracy(session, project)))
