"""How many errors a certificate may allow: wrong labels, or missed rows of one class."""

import math
from dataclasses import dataclass
from fractions import Fraction

USUAL_SHARE = Fraction(1, 20)
OF_THE_MINORITY = Fraction(1, 5)
ONE_CLASS_SHARE = Fraction(1, 100)
"""While no row of a second class is known. An audit for it would show a class of 1%."""


@dataclass(frozen=True)
class Target:
    share: float
    """The accuracy or the recall."""
    allowance: int
    """The most errors that still meet it."""
    is_trivial: bool = False
    """The owner's target is one that calling every row the largest class would meet."""


def target_for(wanted: float | None, rows: int, minority: Fraction) -> Target:
    """`minority` is the share of the table outside its largest class.

    The default keeps a table from passing on the strength of that class alone.
    """
    if wanted is None:
        share = min(USUAL_SHARE, OF_THE_MINORITY * minority) or ONE_CLASS_SHARE
    else:
        share = 1 - Fraction(str(wanted))
    return Target(
        float(1 - share), math.floor(share * rows), wanted is not None and minority <= share
    )


def recall_target(wanted: float, found: int) -> Target:
    return Target(wanted, math.floor(found / Fraction(str(wanted))) - found)


def recall_of(found: int, missed: int) -> float:
    """Of a class with no rows, none is missed."""
    return found / (found + missed) if missed else 1
