"""What suggestions, an LLM and rules say of a row, each weighed by its record, class by class.

A guess of class g by source s adds to the row's score for each class k

    confusion[s, g, k] + (k = g) × (trust[s] + slope[s] × the guess's relative confidence).

The weights are fitted with the members', as a logistic regression on the answers. A confusion
matrix would not do: the answered rows are the hardest ones, and were chosen by these very guesses.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import log

import numpy as np
from scipy.sparse import csr_array

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.task import Guesses

SUGGESTION_ODDS, RULE_ODDS = 3, 30
"""That a guess is right, before any answer."""
TRUST_SPREAD = 2.0
"""The prior's standard deviation, in log odds. It spans a random source and a flawless one."""
LEAST_TRUST = 0.5
"""In log odds. A source with less has nothing to teach, and is not worth correcting."""
SLOPE, SLOPE_SPREAD = 0.5, 0.5
"""The prior of the log odds that a standard deviation of confidence adds."""
CONFUSION_SPREAD = 0.5
"""More finds a source's weak classes sooner, and lets a useless source add more noise."""


@dataclass(frozen=True)
class Cues:
    """Of some rows, by each pair of a source and a class that it guesses."""

    given: csr_array
    confidence: csr_array


@dataclass(frozen=True)
class LabelModel:
    sources: Sequence[Guesses]
    class_count: int
    source_of: Ints
    """For each cue."""
    class_of: Ints
    deviations: Floats
    """Of all weights from their priors, in standard deviations: trusts, slopes and confusions."""

    @classmethod
    def prior(cls, sources: Sequence[Guesses], class_count: int) -> LabelModel | None:
        if not sources:
            return None
        classes = [each.classes for each in sources]
        source_of = np.repeat(np.arange(len(sources)), list(map(len, classes)))
        deviations = np.zeros(2 * len(sources) + len(source_of) * class_count)
        return cls(sources, class_count, source_of, np.concatenate(classes), deviations)

    def moved(self, deviations: Floats) -> LabelModel:
        return replace(self, deviations=deviations)

    @property
    def trust(self) -> Floats:
        """For each source: how far its guess raises the log odds of that class against another."""
        odds = [RULE_ODDS if each.is_rule else SUGGESTION_ODDS for each in self.sources]
        usual = np.log(odds) + log(max(self.class_count - 1, 1))
        return np.asarray(usual + TRUST_SPREAD * self.deviations[: len(odds)])

    def cues(self, rows: Ints) -> Cues:
        found, first = [], 0
        for source in self.sources:
            own, theirs = source.find(rows)
            cues = first + np.searchsorted(source.classes, source.labels[theirs])
            found.append((own, cues, source.relative_confidence[theirs]))
            first += len(source.classes)
        places, cues, confidence = map(np.concatenate, zip(*found, strict=True))
        values, shape = (np.ones(len(cues)), confidence), (len(rows), first)
        return Cues(*(csr_array((each, (places, cues)), shape) for each in values))

    def scores(self, cues: Cues) -> Floats:
        """Of shape (rows, classes)."""
        count, own = len(self.sources), (np.arange(len(self.class_of)), self.class_of)
        weights = CONFUSION_SPREAD * self.deviations[2 * count :].reshape(-1, self.class_count)
        weights[own] += self.trust[self.source_of]
        slopes = np.zeros_like(weights)
        slopes[own] = SLOPE + SLOPE_SPREAD * self.deviations[count + self.source_of]
        return np.asarray(cues.given @ weights + cues.confidence @ slopes)

    def gradient(self, cues: Cues, by_score: Floats) -> Floats:
        """Of a loss by the deviations, from its gradient by the scores."""
        own = np.arange(len(self.class_of)), self.class_of
        by_weight, by_slope = cues.given.T @ by_score, cues.confidence.T @ by_score
        trusts, slopes = (
            np.bincount(self.source_of, each[own], len(self.sources))
            for each in (by_weight, by_slope)
        )
        parts = TRUST_SPREAD * trusts, SLOPE_SPREAD * slopes, CONFUSION_SPREAD * by_weight.ravel()
        return np.concatenate(parts)
