"""How many wrong labels a certificate may allow."""

import math
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Target:
    accuracy: float
    allowance: int
    """The most wrong labels that still meet it."""


def target_for(wanted: float | None, rows: int, largest_class: int) -> Target:
    """The default keeps a table from passing on the strength of its largest class alone."""
    if wanted is None:
        share = min(Fraction(1, 20), Fraction(rows - largest_class, 5 * max(rows, 1)))
    else:
        share = 1 - Fraction(str(wanted))
    return Target(float(1 - share), math.floor(share * rows))
