"""One logistic regression, which weighs the members' opinions and every source's guesses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.methods.auto.label_model import (
    RULE_ODDS,
    SLOPE,
    SLOPE_SPREAD,
    SUGGESTION_ODDS,
    TRUST_SPREAD,
)
from rowcall.learning.task import Guesses

USUAL_LOG_ODDS, USUAL_SPREAD = -5.0, 1.5
"""The prior for a usual row, and its standard deviation. The class is taken to be rare."""
SCALE_SPREAD, OPINION_SPREAD = 1.0, 0.3
"""Of the logarithms of the opinions' weights: all together, and each apart. Wider follows noise."""
CUES = 4
"""For each source: that it guesses the class, that it guesses another, and how surely it does."""


def cues(sources: Sequence[Guesses], sought: int, rows: Ints) -> Floats:
    found = np.zeros((len(rows), len(sources), CUES), dtype=np.float32)
    for place, source in enumerate(sources):
        own, theirs = source.find(rows)
        is_other = (source.labels[theirs] != sought).astype(np.int64)
        found[own, place, is_other] = 1
        found[own, place, 2 + is_other] = source.relative_confidence[theirs]
    return found.reshape(len(rows), len(sources) * CUES)


@dataclass(frozen=True)
class Blend:
    level: float
    of_opinions: Floats
    """Kept positive: the rows answered "no" are those that misled the members."""
    of_cues: Floats

    @classmethod
    def prior(cls, of_opinions: Floats, sources: Sequence[Guesses]) -> Blend:
        """A guess of the class gives a usual row the source's odds of being right."""
        trusts = np.log([RULE_ODDS if each.is_rule else SUGGESTION_ODDS for each in sources])
        of_cues = [(trust - USUAL_LOG_ODDS, -trust, SLOPE, -SLOPE) for trust in trusts]
        return cls(USUAL_LOG_ODDS, of_opinions, np.ravel(of_cues))

    def __call__(self, opinions: Floats, cued: Floats) -> Floats:
        """Log odds."""
        return np.asarray(self.level + opinions @ self.of_opinions + cued @ self.of_cues)

    def fitted(self, opinions: Floats, cued: Floats, is_sought: Floats, weights: Floats) -> Blend:
        """The likeliest blend, with this one as the prior's mean."""
        count, of_source = (
            len(self.of_opinions),
            [2 * TRUST_SPREAD, TRUST_SPREAD] + [SLOPE_SPREAD] * 2,
        )
        spreads = np.concatenate(
            [
                [USUAL_SPREAD, SCALE_SPREAD],
                np.full(count, OPINION_SPREAD),
                np.resize(of_source, len(self.of_cues)),
            ]
        )

        def moved(deviations: Floats) -> Blend:
            (level, scale), each, of_cues = np.split(deviations * spreads, [2, 2 + count])
            of_opinions = self.of_opinions * np.exp(scale + each)
            return Blend(self.level + level, of_opinions, self.of_cues + of_cues)

        def loss(deviations: Floats) -> tuple[float, Floats]:
            blend = moved(deviations)
            odds = blend(opinions, cued)
            misfit = weights @ (np.logaddexp(0, odds) - is_sought * odds)
            errors = weights * (expit(odds) - is_sought)
            by_opinion = errors @ opinions * blend.of_opinions
            slopes = np.concatenate([[errors.sum(), by_opinion.sum()], by_opinion, errors @ cued])
            return misfit + deviations @ deviations / 2, slopes * spreads + deviations

        start, bounds = np.zeros(len(spreads)), [(-10, 10)] * len(spreads)
        return moved(minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x)
