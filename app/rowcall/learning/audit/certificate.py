"""The certificate, with its method and its limits in words."""

import numpy as np

from rowcall.domain.audit import AuditedClass, Certificate
from rowcall.learning.arrays import Ints
from rowcall.learning.audit.betting import RISK
from rowcall.learning.audit.evidence import SKIPPED, Evidence

LIMITS = (
    "A label is right if it matches what your annotators would answer. Their answers and any "
    "imported labels are taken as right, and were not checked.",
    "The bound is for the table as a whole. One class or one group of rows can be less accurate, "
    "and a rare class can be missed.",
    "It covers these rows and classes with the audited labels, not later rows or predictions "
    "for other data.",
)


def certificate_for(evidence: Evidence, allowance: int) -> Certificate:
    wrong = evidence.most_wrong(allowance)
    rows, by_model = len(evidence.frozen.places), evidence.unanswered
    classes = _classes(evidence)
    return Certificate(
        accuracy_at_least=(rows - wrong) / rows,
        confidence=1 - RISK,
        audited_rows=evidence.audited_rows,
        rows=rows,
        model_labeled_rows=by_model,
        model_accuracy_at_least=(by_model - wrong) / by_model if by_model else 1,
        errors_found=sum(each.wrong for each in classes),
        classes=classes,
        method=_BY_COUNT if wrong == by_model else _BY_TEST,
        limits=_limits(evidence, classes),
    )


_BY_COUNT = (
    "So few rows lack a person's or an imported label that the bound holds even if the model is "
    "wrong on all of them."
)
_BY_TEST = (
    "The model's labels were frozen, and people answered rows drawn at random, doubtful rows more "
    "often. A sequential betting test, which stays valid when checked after every answer, ruled "
    f"out a lower accuracy. All the audits of a project share one {RISK:.0%} risk of a false "
    "certificate."
)


def _limits(evidence: Evidence, classes: list[AuditedClass]) -> list[str]:
    limits = list(LIMITS)
    if missing := sum(not each.turned_up for each in classes):
        limits.append(f"Classes that nobody gave to any row: {missing:,}. They may still occur.")
    if evidence.written_off:
        limits.append(
            f"Rows that were skipped or lost their answer count as wrong: {evidence.written_off:,}."
        )
    return limits


def _classes(evidence: Evidence) -> list[AuditedClass]:
    frozen, known, answered = evidence.frozen, evidence.known, evidence.given != SKIPPED

    def count(labels: np.ndarray) -> Ints:
        return np.bincount(labels, minlength=len(frozen.label_counts))

    given = count(known.labels)
    sizes = frozen.label_counts - count(frozen.labels[known.rows]) + given
    audited = count(evidence.given[answered])
    wrong = count(evidence.given[answered & evidence.draws.wrong])
    return [
        AuditedClass(
            position=position,
            rows=int(sizes[position]),
            audited=int(audited[position]),
            wrong=int(wrong[position]),
            turned_up=bool(given[position]),
        )
        for position in range(len(sizes))
    ]
