"""Which of a search's answers may be slips. A wrong "no" contradicts no label, and loses a row."""

import numpy as np
from scipy.special import expit, logit, softmax
from sklearn.linear_model import LogisticRegression

from rowcall.domain.nouns import Standing
from rowcall.learning.annotators.held_out import HeldOut
from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.models.cross_validation import FEWEST_OF_A_CLASS
from rowcall.learning.task import KnownLabels

LIKELY = 0.25
"""From this chance on, an answer gets its look at once."""
WORTH_A_LOOK = 0.005
"""The same for a "no" once the search has run dry, and fresh rows are no likelier to be a find."""
SLIP_RATES = np.geomspace(0.001, 0.1, 21)
"""All alike before any look. "Yes" and "no" each have their own."""
MOST_LOG_ODDS = 7


def slip_chances(known: KnownLabels, held_out: HeldOut, sought: int) -> tuple[Ints, Floats]:
    """The rows with a single answer, and the chance that it is a slip. The likeliest come first.

    That is the odds that the model gives against the answer, times the rate of slips, which the
    looks so far have shown. A "yes" that is not likely to be one has no chance: it loses no row.
    """
    answers = known.trusted[held_out.has(known.trusted.rows)]
    is_yes = answers.labels == sought
    if min(is_yes.sum(), (~is_yes).sum()) < FEWEST_OF_A_CLASS:
        return no_rows(), np.empty(0)
    log_odds = _calibrated(held_out.probabilities(answers.rows)[:, sought], is_yes)
    is_single, is_confirmed, is_overturned = (
        np.isin(answers.rows, known.standing(each))
        for each in (Standing.SINGLE, Standing.CONFIRMED, Standing.OVERTURNED)
    )
    was_yes, chances = is_yes ^ is_overturned, np.zeros(len(answers))
    for own, against in ((was_yes, -log_odds), (~was_yes, log_odds)):
        by_rate = expit(logit(SLIP_RATES) + against[:, None])
        evidence = np.log(by_rate[own & is_overturned]).sum(axis=0)
        evidence += np.log1p(-by_rate[own & is_confirmed]).sum(axis=0)
        chances[own] = by_rate[own] @ softmax(evidence)
    kept = np.flatnonzero(is_single & (~is_yes | (chances >= LIKELY)))
    kept = kept[np.argsort(-chances[kept], kind="stable")]
    return answers.rows[kept], chances[kept]


def _calibrated(chances: Floats, is_yes: np.ndarray) -> Floats:
    """The log odds of a "yes" (Platt, 1999). A ranker's own are only in the right order."""
    scores = logit(chances.astype(np.float64).clip(1e-6, 1 - 1e-4))[:, None]
    fitted = LogisticRegression().fit(scores, is_yes).decision_function(scores)
    return np.asarray(fitted.clip(-MOST_LOG_ODDS, MOST_LOG_ODDS))
