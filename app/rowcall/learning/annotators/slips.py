"""Which answers get a second look before an audit. Those of an audit follow its own rule."""

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.nouns import Standing
from rowcall.learning.annotators.held_out import DOUBT, HeldOut
from rowcall.learning.arrays import Ints
from rowcall.learning.task import KnownLabels

# A look that confirms its answer is wasted. So many may be: a share of the answers, more for each
# slip that was caught, and a few at the start if an audit is to follow, which slips make dear.
WASTED_SHARE, WASTED_FOR_A_SLIP, WASTED_FOR_AN_AUDIT = 0.01, 3, 1


def looks_to_spare(known: KnownLabels, precedes_audit: bool) -> int:
    """Few while people are not seen to slip, and as many as keep catching slips."""
    caught, wasted = (len(known.standing(s)) for s in (Standing.OVERTURNED, Standing.CONFIRMED))
    allowed = WASTED_SHARE * len(known.answers) + WASTED_FOR_A_SLIP * caught
    return max(int(allowed + WASTED_FOR_AN_AUDIT * precedes_audit) - wasted, 0)


def likely_slips(known: KnownLabels, held_out: HeldOut, may_ask: NDArray[np.bool_]) -> Ints:
    """The doubted answers that nobody has confirmed, the likeliest to be wrong first."""
    answers = known.answers[np.isin(known.answers.rows, known.standing(Standing.SINGLE))]
    answers = answers.among(may_ask)
    doubt = held_out.doubt(answers, known)
    doubted = np.flatnonzero(doubt >= DOUBT)
    return answers.rows[doubted[np.argsort(-doubt[doubted], kind="stable")]]
