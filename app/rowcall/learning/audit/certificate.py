"""The certificate, with its method and its limits in words."""

from collections.abc import Sequence

import numpy as np

from rowcall.domain.audit import AuditedClass, Certificate
from rowcall.domain.nouns import Standing
from rowcall.learning.arrays import Ints
from rowcall.learning.audit import joint
from rowcall.learning.audit.betting import RISK
from rowcall.learning.audit.evidence import SKIPPED, Evidence
from rowcall.learning.audit.target import Target

LIMITS = (
    "A label is right if it matches what your annotators would answer. The answers that they gave "
    "are taken as right, but no label from a file is.",
    "The bound is for these rows as a whole. One class or one group of rows can be less accurate, "
    "and a rare class can be missed.",
    "It covers these rows and classes with the audited labels, not later rows or predictions "
    "for other data.",
)
_BY_COUNT = (
    "So few rows lack a person's answer that the bound holds even if all of their labels are wrong."
)
_BY_TEST = (
    "The labels were frozen, and people answered rows drawn at random, doubtful rows more often. "
    "A sequential betting test, which stays valid when checked after every answer, ruled out a "
    f"lower accuracy. All audits of these rows share one {RISK:.0%} risk of a false certificate."
)
_JOINTLY = (
    "Each of {count:,} batches of rows was certified by itself: people answered nearly all of its "
    "rows, or random ones for a sequential betting test. A joint test of all those answers, with a "
    f"{RISK:.0%} risk of its own, ruled out a lower accuracy of the whole table."
)
_LOOKS = (
    " A draw whose answer contradicted a label that the model was sure of counted only after it "
    "was asked again, blind. A split went to a third look."
)


def certificate_for(evidence: Evidence, target: Target) -> Certificate:
    wrong = evidence.most_wrong(target.allowance)
    method = _BY_COUNT if wrong == evidence.unanswered else _BY_TEST
    return _certificate([evidence], wrong, method, target.is_trivial)


def joint_certificate(batches: Sequence[Evidence], is_trivial: bool) -> Certificate:
    method = _JOINTLY.format(count=len(batches))
    return _certificate(batches, joint.most_wrong(batches), method, is_trivial)


def _certificate(
    batches: Sequence[Evidence], wrong: int, method: str, is_trivial: bool
) -> Certificate:
    rows = sum(len(each.frozen.places) for each in batches)
    unchecked, classes = sum(each.unanswered for each in batches), _classes(batches)
    confirmed, changed = (
        sum(int(np.isin(each.drawn, each.known.standing(standing)).sum()) for each in batches)
        for standing in (Standing.CONFIRMED, Standing.OVERTURNED)
    )
    has_looks = method != _BY_COUNT and any(each.frozen.is_sure.any() for each in batches)
    limits = [*LIMITS]
    if confirmed + changed:
        limits.append(
            f"A second look changed {changed:,} of the {confirmed + changed:,} answers that it "
            "checked. Answers that agreed with the label got none, so on rows that people find "
            "ambiguous the audit leans a little towards the label."
        )
    if unconfirmed := sum(len(each.unconfirmed) for each in batches):
        limits.append(
            "Answers beyond the counted draws that contradicted a sure label, and were taken as "
            f"right without a second look: {unconfirmed:,}."
        )
    if is_trivial:
        limits.append("Calling every row the largest class would meet this target too.")
    if missing := sum(not each.turned_up for each in classes):
        limits.append(f"Classes that nobody gave to any row: {missing:,}. They may still occur.")
    if written_off := sum(each.written_off for each in batches):
        limits.append(
            f"Rows that were skipped or lost their answer count as wrong: {written_off:,}."
        )
    return Certificate(
        accuracy_at_least=(rows - wrong) / rows,
        confidence=1 - RISK,
        audited_rows=sum(each.audited_rows for each in batches),
        rows=rows,
        model_labeled_rows=unchecked,
        unverified_rows=sum(len(each.known.unverified) for each in batches),
        model_accuracy_at_least=(unchecked - wrong) / unchecked if unchecked else 1,
        errors_found=sum(each.wrong for each in classes),
        second_looks=confirmed + changed,
        changed_by_second_look=changed,
        classes=classes,
        method=method + _LOOKS * has_looks,
        limits=limits,
    )


def _classes(batches: Sequence[Evidence]) -> list[AuditedClass]:
    totals = np.sum([_class_counts(each) for each in batches], axis=0).T.tolist()
    return [
        AuditedClass(position=place, rows=rows, audited=audited, wrong=wrong, turned_up=given > 0)
        for place, (rows, audited, wrong, given) in enumerate(totals)
    ]


def _class_counts(evidence: Evidence) -> list[Ints]:
    sizes, answered = evidence.frozen.class_sizes(evidence.known), evidence.given != SKIPPED
    counted = (
        evidence.given[answered],
        evidence.given[answered & evidence.draws.wrong],
        evidence.known.labels,
    )
    return [sizes, *(np.bincount(labels, minlength=len(sizes)) for labels in counted)]
