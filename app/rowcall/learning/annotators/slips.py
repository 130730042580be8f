"""Which answers get a second look."""

from math import isqrt

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.nouns import Standing
from rowcall.learning.annotators.held_out import DOUBT, HeldOut
from rowcall.learning.arrays import Ints
from rowcall.learning.task import KnownLabels

FIRST_LOOK = 100
"""The answers after which one look may be wasted. Four times as many earn a second, and so on."""
WASTED_FOR_A_SLIP = 2
"""Each slip that is caught earns so many more, so looks go on while a third of them catch one."""
SURE, SUREST = 0.25, 0.05
"""In an audit, an answer gets a look if it contradicts a label that is less likely to be wrong."""


def sure_below(known: KnownLabels) -> float:
    """Each look that has confirmed a doubted answer lowers it, until one catches a slip."""
    caught, wasted = (len(known.standing(s)) for s in (Standing.OVERTURNED, Standing.CONFIRMED))
    return SURE if caught else max(SURE / max(wasted, 1), SUREST)


def looks_to_spare(known: KnownLabels, precedes_audit: bool) -> int:
    """A look that confirms its answer is wasted. One more may be if an audit is to follow."""
    caught, wasted = (len(known.standing(s)) for s in (Standing.OVERTURNED, Standing.CONFIRMED))
    allowed = isqrt(len(known.answers) // FIRST_LOOK) + WASTED_FOR_A_SLIP * caught + precedes_audit
    return max(allowed - wasted, 0)


def likely_slips(known: KnownLabels, held_out: HeldOut, may_ask: NDArray[np.bool_]) -> Ints:
    """The doubted answers that nobody has confirmed, the likeliest to be wrong first."""
    answers = known.answers[np.isin(known.answers.rows, known.standing(Standing.SINGLE))]
    answers = answers.among(may_ask)
    doubt = held_out.doubt(answers, known)
    doubted = np.flatnonzero(doubt >= DOUBT)
    return answers.rows[doubted[np.argsort(-doubt[doubted], kind="stable")]]
