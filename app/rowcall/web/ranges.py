"""An outlook's ranges in words, rounded outwards so that none claims more than is known."""

import math

from rowcall.domain.audit import Outlook

_NARROW = 0.05


def accuracy(outlook: Outlook) -> str | None:
    """Whole percents, or tenths where those would widen it much."""
    low, high = outlook.accuracy_low, outlook.accuracy_high
    if low is None or high is None:
        return None
    steps = 1000 if high - low < _NARROW else 100
    ends = math.floor(round(low * steps, 6)), math.ceil(round(high * steps, 6))
    return _joined(*(f"{100 * end / steps:g}%" for end in ends))


def answers_left(outlook: Outlook) -> str | None:
    """Two significant digits."""
    low, high = outlook.answers_left_low, outlook.answers_left_high
    if low is None:
        return None
    least = f"{low - low % _step(low):,}"
    return (
        f"at least {least}" if high is None else _joined(least, f"{high + -high % _step(high):,}")
    )


def _step(count: int) -> int:
    return int(10 ** max(0, len(str(count)) - 2))


def _joined(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"
