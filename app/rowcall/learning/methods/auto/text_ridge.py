"""Kernel ridge regression on the meanings and the terms of the labeled texts."""

from dataclasses import dataclass
from math import log

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from rowcall.learning.arrays import Floats, Matrix
from rowcall.learning.features.text import TextVectors

MOST_ROWS = 3_000
"""Time grows with their cube."""
SHARPNESS, MEANING_WEIGHT, TERM_WEIGHT, CONSTANT, RIDGE = 2.1, 0.6, 0.4, 1.5, 0.06
"""The kernel sums exp(SHARPNESS (cosine - 1)), the terms' cosine and a constant. Tuned."""
UNEMBEDDED_TERM_WEIGHT = 3.0
"""The meanings are then only a blurred copy of the terms."""


@dataclass(frozen=True)
class Ridge:
    """Terms are sparse, and so are much faster with a weight each than through the kernel."""

    meanings: Matrix
    weights: Floats
    term_weights: Floats

    def __call__(self, text: TextVectors, likeness: Floats | None = None) -> Floats:
        likeness = _likeness(text.meanings, self.meanings) if likeness is None else likeness
        return np.asarray(likeness @ self.weights + text.terms @ self.term_weights)


class LabeledTexts:
    """Their kernel is factorised once, for several fits."""

    def __init__(
        self, text: TextVectors, one_hot: Floats, sample: TextVectors, is_embedded: bool
    ) -> None:
        self._term_weight = TERM_WEIGHT if is_embedded else UNEMBEDDED_TERM_WEIGHT
        self.text, self.one_hot = text[:MOST_ROWS], one_hot
        self.targets = one_hot[:MOST_ROWS] - 1 / one_hot.shape[1]
        self.sample_likeness = _likeness(sample.meanings, self.text.meanings)
        gram = _likeness(self.text.meanings, self.text.meanings).astype(np.float64)
        gram += self._term_weight * (self.text.terms @ self.text.terms.T).toarray()
        gram[np.diag_indices_from(gram)] += RIDGE
        self._factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)

    def ridge(self, prior_mean: Floats | float) -> Ridge:
        """It fits what the prior mean leaves of the targets."""
        weights = self.solved(self.targets - prior_mean)
        return Ridge(self.text.meanings, weights, self.text.terms.T @ (self._term_weight * weights))

    def solved(self, targets: Floats) -> Matrix:
        solved = cho_solve(self._factor, targets, check_finite=False)
        return np.ascontiguousarray(solved, dtype=np.float32)


def _likeness(meanings: Matrix, others: Matrix) -> Floats:
    likeness: Floats = meanings @ (SHARPNESS * others.T)
    likeness += log(MEANING_WEIGHT) - SHARPNESS
    np.exp(likeness, out=likeness)
    likeness += CONSTANT
    return likeness
