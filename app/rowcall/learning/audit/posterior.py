"""How many of the model's labels are wrong: a posterior over logistic curves on its grades.

Questions go to the least sure rows, so their answers say little about the sure ones. The prior
therefore does most of the work until an audit's draws outweigh it. No proof rests on any of this.

"Tuned" here and in the forecasts means chosen on recorded runs of 24 public tables, 6 of them
text, and 4 made-up tables of payees. `benchmarks/audit_cost.py` measures the result.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.audit.calibration import ErrorCounts
from rowcall.learning.audit.ranges import ErrorRates
from rowcall.learning.audit.scores import LOG_ODDS

NEGLIGIBLE = 0.003
"""Added to shares before their log odds are taken, so that all tiny ones are alike."""
PRIOR_WEIGHTS = np.array([4.15, 2.1, -0.85, 1.1])
"""Of 1 and the three signs in `_expected_level`. Tuned."""
PRIOR_SCALE = 0.62
"""How far the log odds of an error stray from what those signs say. Tuned."""
SLOPE_SCALE = 0.7
"""How far the log of the curve's slope strays from 0, where the model is calibrated. Tuned."""
BLUR = 2
"""Both scales grow by so many times the share of rows in a tie, which no grade ranks. Tuned."""
TAILS = 6
"""The priors are Student's t with so many degrees of freedom, and so yield to a clear record."""
RECORD_WEIGHT = 0.5
"""What a prediction of an earlier model counts for, against an audit's draw. Tuned."""

_SLOPES = np.geomspace(0.05, 25.6, 37)
_SHIFTS = np.arange(-12, 12, 0.125)
_CURVES = expit(_SHIFTS[:, None] + _SLOPES[:, None, None] * LOG_ODDS).reshape(-1, len(LOG_ODDS))
_CURVES = _CURVES.clip(1e-9, 1 - 1e-6)


@dataclass(frozen=True)
class Signs:
    """What a model shows of itself, before any of its labels is checked."""

    counts: Floats
    """The rows that it labels, by grade of doubt."""
    class_sizes: Floats | Ints
    """Those rows by their label. Rows with another source's label may be among them."""
    examples: Ints
    """The labels that it learned from, by class."""


def model_rates(signs: Signs, record: ErrorCounts, draws: ErrorCounts | None = None) -> ErrorRates:
    """By grade. `record` judges earlier models, and `draws` the very labels in `signs`."""
    shares = (signs.counts + 1e-9) / (signs.counts + 1e-9).sum()
    levels = _level(_CURVES @ shares)
    # The prior is on the level, which the grid's shifts do not space evenly.
    spacing = np.maximum(np.gradient(levels.reshape(len(_SLOPES), -1), axis=1), 1e-12)
    blur = 1 + BLUR * shares[LOG_ODDS == 0].sum()
    slopes = _log_t(np.log(_SLOPES) / (blur * SLOPE_SCALE))
    log_prior = (np.log(spacing) + slopes[:, None]).ravel()
    log_prior += _log_t((levels - _expected_level(signs, shares)) / (blur * PRIOR_SCALE))
    log_posterior = log_prior + RECORD_WEIGHT * record.log_likelihood(_CURVES)
    if draws:
        log_posterior += draws.log_likelihood(_CURVES)
    return ErrorRates.of_posterior(_CURVES, levels, log_posterior)


def _expected_level(signs: Signs, shares: Floats) -> float:
    minority = 1 - signs.class_sizes.max() / max(signs.class_sizes.sum(), 1)
    terms = [
        1,
        _level(_near_boundary(shares)),
        # Where one class dominates, few rows lie near a boundary however many are wrong.
        np.log(minority + 0.03),
        _unseen_share(signs.examples),
    ]
    return float(PRIOR_WEIGHTS @ np.array(terms))


def _near_boundary(shares: Floats) -> Floats:
    """The mean doubt once the median row has log odds of -6.

    A model's own scale can be off fivefold and jump between rounds. This does not depend on it.
    """
    median = np.interp(0.5, np.cumsum(shares[::-1]), 0.25 - LOG_ODDS[::-1])
    return np.asarray(shares @ expit(6 * LOG_ODDS / max(median, 0.3)))


def _unseen_share(examples: Ints) -> float:
    """Of rows in classes with no example: the Good-Turing estimate, up to those classes' share."""
    good_turing = ((examples == 1).sum() + 0.5) / max(int(examples.sum()), 1)
    return float(min(good_turing, (examples == 0).mean()))


def _level(share: Floats) -> Floats:
    return np.asarray(logit((share + NEGLIGIBLE) / (1 + 2 * NEGLIGIBLE)))


def _log_t(deviations: Floats) -> Floats:
    return np.asarray(-(TAILS + 1) / 2 * np.log1p(deviations**2 / TAILS))
