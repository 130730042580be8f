"""The certificate, with its method and its limits in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rowcall.domain.audit import AuditedClass, Certificate
from rowcall.domain.nouns import Standing
from rowcall.learning.arrays import Ints
from rowcall.learning.audit import joint
from rowcall.learning.audit.betting import RISK
from rowcall.learning.audit.evidence import SKIPPED, Evidence
from rowcall.learning.audit.target import Target, recall_of


@dataclass(frozen=True)
class _Wording:
    by_count: str
    draws: str
    """How the audited rows were chosen."""
    measure: str
    looks: str
    leaning: str
    """What the looks do to rows that people find ambiguous."""
    limits: tuple[str, ...]


_ACCURACY = _Wording(
    by_count="So few rows lack a person's answer that the bound holds even if all of their labels "
    "are wrong.",
    draws="The labels were frozen, and people answered rows drawn at random, doubtful rows more "
    "often.",
    measure="accuracy",
    looks="A draw whose answer contradicted a label that the model was sure of counted only after "
    "it was asked again, blind.",
    leaning="Answers that agreed with the label got none, so on rows that people find ambiguous "
    "the audit leans a little towards the label.",
    limits=(
        "A label is right if it matches what your annotators would answer. The answers that they "
        "gave are taken as right, but no label from a file is.",
        "The bound is for these rows as a whole. One class or one group of rows can be less "
        "accurate, and a rare class can be missed.",
        "It covers these rows and classes with the audited labels, not later rows or predictions "
        "for other data.",
    ),
)
_RECALL = _Wording(
    by_count="The bound holds even if every row that lacks a person's answer is of the class.",
    draws="People answered the likeliest rows, and then rows drawn at random from the rest, "
    "likelier rows more often.",
    measure="recall",
    looks="An unlikely draw that was put in the class counted only after it was asked again, "
    "blind.",
    leaning="A draw that was not put in the class counted as it was, so on rows that people find "
    "ambiguous the audit leans a little towards finding nothing.",
    limits=(
        "Recall is relative to people's answers: a row is of the class if your annotators put it "
        "there, or would. A row that they wrongly put in another class is not counted as missed, "
        "and one that they wrongly put in this class counts as found.",
        "Only a person's answer finds a row. Nothing is proved about the labels that the model, a "
        "rule or a file gave to the other rows.",
        "The bound is for these rows as a whole. The missed rows may all be of one kind, and later "
        "rows are not covered.",
    ),
)
_BY_TEST = (
    "{draws} A sequential betting test, which stays valid when checked after every answer, ruled "
    f"out a lower {{measure}}. All audits of these rows share one {RISK:.0%} risk of a false "
    "certificate."
)
_JOINTLY = (
    "Each of {count:,} batches of rows was certified by itself: people answered nearly all of its "
    "rows, or random ones for a sequential betting test. A joint test of all those answers, with a "
    f"{RISK:.0%} risk of its own, ruled out a lower {{measure}} of the whole table."
)


def most_wrong(batches: Sequence[Evidence]) -> int:
    """The fewest errors that the answers so far prove to be the most that are left."""
    if len(batches) > 1:
        return joint.most_wrong(batches)
    return batches[0].most_wrong(batches[0].unanswered)


def accuracy_certificate(batches: Sequence[Evidence], target: Target) -> Certificate:
    wrong, classes = most_wrong(batches), _classes(batches)
    facts = _facts(batches, wrong, _ACCURACY)
    rows, unchecked, limits = facts["rows"], facts["model_labeled_rows"], facts["limits"]
    if unconfirmed := sum(len(each.unconfirmed) for each in batches):
        limits.append(
            "Answers beyond the counted draws that contradicted a sure label, and were taken as "
            f"right without a second look: {unconfirmed:,}."
        )
    if target.is_trivial:
        limits.append("Calling every row the largest class would meet this target too.")
    if missing := sum(not each.turned_up for each in classes):
        limits.append(f"Classes that nobody gave to any row: {missing:,}. They may still occur.")
    if written_off := sum(each.written_off for each in batches):
        limits.append(
            f"Rows that were skipped or lost their answer count as wrong: {written_off:,}."
        )
    return Certificate(
        accuracy_at_least=(rows - wrong) / rows,
        model_accuracy_at_least=(unchecked - wrong) / unchecked if unchecked else 1,
        classes=classes,
        **facts,
    )


def recall_certificate(batches: Sequence[Evidence], sought: int) -> Certificate:
    missed, found = most_wrong(batches), sum(len(each.found) for each in batches)
    facts = _facts(batches, missed, _RECALL)
    if undecided := sum(len(each.undecided) for each in batches):
        facts["limits"].append(f"Rows that await a look, and are not counted: {undecided:,}.")
    if skipped := sum(len(each.known.skipped) for each in batches):
        facts["limits"].append(f"Rows that were skipped count as missed: {skipped:,}.")
    return Certificate(
        recall_at_least=recall_of(found, missed),
        sought_class=sought,
        found=found,
        missed_at_most=missed,
        **facts,
    )


def _facts(batches: Sequence[Evidence], wrong: int, words: _Wording) -> dict[str, Any]:
    """The fields that both kinds of certificate have."""
    unchecked = sum(each.unanswered for each in batches)
    confirmed, changed = (
        sum(int(np.isin(each.drawn, each.known.standing(standing)).sum()) for each in batches)
        for standing in (Standing.CONFIRMED, Standing.OVERTURNED)
    )
    method = words.by_count
    if len(batches) > 1 or wrong < unchecked:
        method = (_JOINTLY if len(batches) > 1 else _BY_TEST).format(
            count=len(batches), **vars(words)
        )
        if any(each.frozen.is_sure.any() for each in batches):
            method += f" {words.looks} A split went to a third look."
    limits = [*words.limits]
    if confirmed + changed:
        limits.append(
            f"A second look changed {changed:,} of the {confirmed + changed:,} answers that it "
            f"checked. {words.leaning}"
        )
    return {
        "confidence": 1 - RISK,
        "audited_rows": sum(each.audited_rows for each in batches),
        "rows": sum(len(each.frozen.places) for each in batches),
        "model_labeled_rows": unchecked,
        "unverified_rows": sum(len(each.known.unverified) for each in batches),
        "errors_found": sum(int(each.draws.wrong[each.given != SKIPPED].sum()) for each in batches),
        "second_looks": confirmed + changed,
        "changed_by_second_look": changed,
        "method": method,
        "limits": limits,
    }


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
