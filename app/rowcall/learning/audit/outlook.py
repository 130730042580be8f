"""The estimates that people see."""

import math
from collections.abc import Sequence
from operator import mul

from rowcall.domain.audit import Outlook
from rowcall.learning.audit.calibration import ErrorCounts
from rowcall.learning.audit.forecast import Unasked
from rowcall.learning.audit.ranges import Range
from rowcall.learning.audit.target import Target

RANGE_DUE = 100
"""From so many answers on there is always a range, however wide."""
FEWEST_CHECKED = 15
"""Checked predictions, as `count_errors` weighs them, which makes about 20. With fewer, nothing
says that a sure model is right."""
WIDEST_EARLY_RANGE = 0.3
"""Before a range is due, a wider one says too little to be shown."""
CASE_POWER, LUCK_FACTOR = 0.7, 1.5
"""The answers left differ less than the cases forecast, and by luck besides. Tuned."""
_ACCURACIES = ("accuracy_low", "estimated_accuracy", "accuracy_high")
_ANSWERS_LEFT = ("answers_left_low", "answers_left", "answers_left_high")


def outlook_for(
    rows: int, target: Target, unasked: Unasked, answers_left: Range | None, is_known: bool
) -> Outlook:
    """What `unasked` lacks of the target's allowance went to rows that count as wrong."""
    outlook = Outlook(target_accuracy=target.share)
    if not is_known:
        return outlook
    outlook.is_target_trivial = target.is_trivial
    right = rows - (target.allowance - unasked.allowance)
    high, likely, low = ((right - errors) / rows for errors in unasked.errors)
    outlook.accuracy_low, outlook.estimated_accuracy, outlook.accuracy_high = low, likely, high
    return with_answers_left(outlook, answers_left, unasked) if answers_left else outlook


def with_answers_left(outlook: Outlook, cases: Range, unasked: Unasked) -> Outlook:
    left = math.ceil(cases.likely)
    low, high = (left ** (1 - CASE_POWER) * end**CASE_POWER for end in (min(cases), max(cases)))
    most = min(high * LUCK_FACTOR, unasked.exhaustive_length)
    ends = min(math.ceil(low / LUCK_FACTOR), left), left, max(math.ceil(most), left)
    return outlook.model_copy(update=dict(zip(_ANSWERS_LEFT, ends, strict=True)))


def says_enough(rows: int, unasked: Unasked, answers: int, record: ErrorCounts) -> bool:
    """Whether the estimates are worth showing."""
    low, _, high = unasked.errors
    is_narrow = high - low <= WIDEST_EARLY_RANGE * rows
    return answers >= RANGE_DUE or (is_narrow and float(record.checked.sum()) >= FEWEST_CHECKED)


def with_proof(outlook: Outlook, bound: float | None) -> Outlook:
    """No estimate of accuracy lies below what a certificate proves."""
    if bound is None:
        return outlook
    ends = {end: max(getattr(outlook, end) or 0, bound) for end in _ACCURACIES}
    return outlook.model_copy(update=ends)


def of_the_table(batches: Sequence[tuple[int, Outlook]]) -> Outlook:
    """From each batch's rows and outlook. The target and the draws are those of the last."""

    def total(name: str, shares: Sequence[float]) -> float | None:
        values = [getattr(outlook, name) for _, outlook in batches]
        return None if None in values else sum(map(mul, values, shares, strict=True))

    rows = sum(size for size, _ in batches)
    figures = {name: total(name, [size / rows for size, _ in batches]) for name in _ACCURACIES}
    sums = (*_ANSWERS_LEFT, "found", "estimated_missing")
    figures |= {name: total(name, [1] * len(batches)) for name in sums}
    return batches[-1][1].model_copy(update=figures)
