"""While an audit runs: how many answers are left, and whether to drop it and train on."""

from dataclasses import dataclass

import numpy as np

from rowcall.learning.arrays import Floats
from rowcall.learning.audit.betting import pooled, threshold
from rowcall.learning.audit.forecast import Capital, Unasked
from rowcall.learning.audit.ranges import Range

SHORTEST_TRIAL, LONGEST_TRIAL = 40, 100
DROP_MARGIN = 1.2
"""Forecasts are noisy and a restart is final, so it must look this much cheaper. Tuned."""
FAR_OFF = 1.6
"""In multiples of the errors allowed."""


@dataclass(frozen=True)
class Prospects:
    unasked: Unasked
    weights: Floats
    """Of the groups, as frozen."""
    capital: Capital
    draws: int
    audit: int
    """Its number among the audits of these rows."""
    labels: int
    """All that a new model would learn from."""

    @property
    def answers_left(self) -> Range:
        """By this audit or, if that would be dropped, by training and another."""
        return Range(*(_answers(*self._costs(case)) for case in self.unasked.cases))

    @property
    def restart_is_cheaper(self) -> bool:
        """The more a restart would cost, the longer the audit gets to show that none is needed."""
        left, afresh = self._costs(self.unasked)
        trial = np.clip(afresh / 20, SHORTEST_TRIAL, LONGEST_TRIAL)
        # Far off target, an audit is labeling by hand in random order, and any training beats that.
        is_far_off = self.unasked.errors.likely > FAR_OFF * self.unasked.allowance
        by_hand = self.unasked.exhaustive_length / 2 if is_far_off else np.inf
        limit = min(DROP_MARGIN * afresh, by_hand) + SHORTEST_TRIAL
        return bool(self.draws >= trial and min(left, self._left_at_this_pace()) > limit)

    @property
    def is_dearer_than_restart(self) -> bool:
        """By the forecasts alone."""
        left, afresh = self._costs(self.unasked)
        return left > DROP_MARGIN * afresh + SHORTEST_TRIAL

    def _costs(self, unasked: Unasked) -> tuple[float, float]:
        """Of going on, and of a restart."""
        left = unasked.draws_left(self.audit, self.weights, self.capital)
        return left, unasked.cost_with_training(self.audit + 1, self.labels)

    def _left_at_this_pace(self) -> float:
        """From the draws alone, whatever the model's doubts say."""
        earned = float(pooled(self.capital.log_capitals, self.capital.shares))
        return self.draws * (threshold(self.audit) / earned - 1) if earned > 0 else np.inf


def _answers(left: float, afresh: float) -> float:
    return max(min(left, DROP_MARGIN * afresh + SHORTEST_TRIAL), 1)
