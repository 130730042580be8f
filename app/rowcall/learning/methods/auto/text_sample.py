"""What a sample of the table's texts shows: how they fall into classes, and which names fit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from rowcall.learning.arrays import Floats, Ints, Matrix
from rowcall.learning.features.pool import Pool
from rowcall.learning.features.text import SAMPLE_TEXTS, TextVectors

SHRINKAGE = 1.6
"""The variance that is added along every axis, in units of their mean. Tuned."""
START_TEXTS, START_SHARPNESS = 2_000, 4
"""The texts among which the start is chosen, and how fast their likeness falls."""
# The guess from the names. All are tuned.
NAME_TERMS = 0.5
"""What a name's terms count for, against 1 for its meaning."""
NAME_ROUNDS, NAME_SHARPNESS, NAME_BALANCE = 4, 1.2, -0.5
NAME_ANCHOR = 0.3
"""The share that the names keep in each round, so that no class drifts off to another cluster."""
GUESS_SHARPNESS = 2.2


@dataclass(frozen=True)
class Linear:
    """Scores for each class, from a text's meaning and terms."""

    of_meanings: Floats
    of_terms: csr_array | None = None
    bias: Floats | float = 0

    def __call__(self, text: TextVectors) -> Floats:
        scores: Floats = text.meanings @ self.of_meanings + self.bias
        if self.of_terms is not None:
            scores += (text.terms @ self.of_terms).toarray()
        return scores

    def plus(self, named: Linear) -> Linear:
        """Only names have weights for terms."""
        return Linear(self.of_meanings + named.of_meanings, named.of_terms, self.bias + named.bias)

    def times(self, factor: float) -> Linear:
        of_terms = None if self.of_terms is None else factor * self.of_terms
        return Linear(factor * self.of_meanings, of_terms, factor * self.bias)


class TextSample:
    """Each text counts once, so that a frequent one does not stand for its whole class."""

    def __init__(self, pool: Pool) -> None:
        assert pool.texts is not None
        self._rows, self._places = pool.text_rows[:SAMPLE_TEXTS], pool.texts.places
        self._names, self.vectors = pool.class_vectors, pool.features(self._rows).text
        self._centre = self.vectors.meanings.mean(axis=0)

    @cached_property
    def guess(self) -> Linear | None:
        """Log odds from the names alone. Each class moves from its name to the texts like it."""
        if self._names is None:
            return None
        meanings = self.vectors.meanings
        named = Linear(self._names.meanings.T, NAME_TERMS * self._names.terms.T.tocsr())
        named = guess = self._standardised(named)
        anchor = named.times(NAME_ANCHOR)
        for _ in range(NAME_ROUNDS):
            shares = balanced(NAME_SHARPNESS * guess(self.vectors), NAME_BALANCE)
            guess = self.discriminant(meanings, shares).times(1 - NAME_ANCHOR).plus(anchor)
        return guess.times(GUESS_SHARPNESS)

    def typical_rows(self, count: int) -> Ints:
        """Each has the most texts near it that none before it has. Frequent texts count more."""
        rows, meanings = self._rows[:START_TEXTS], self.vectors.meanings[:START_TEXTS]
        likeness = np.exp(START_SHARPNESS * (meanings @ meanings.T - 1))
        np.fill_diagonal(likeness, 1)
        sizes = np.sqrt(np.bincount(self._places)[self._places[rows]], dtype=np.float32)
        left = np.ones(len(rows), dtype=np.float32)
        chosen: list[int] = []
        for _ in range(min(count, len(rows))):
            gains = left**3 * (likeness @ (sizes * left))
            gains[chosen] = -1
            chosen.append(int(gains.argmax()))
            left *= np.maximum(1 - likeness[chosen[-1]], 0)
        return np.asarray(rows[chosen])

    def lacks_label(self, labeled: Ints) -> NDArray[np.bool_]:
        return ~np.isin(self._places[self._rows], self._places[labeled])

    def discriminant(self, meanings: Matrix, shares: Floats) -> Linear:
        """Fisher's, with shrinkage. `shares` holds the weight of each text in each class."""
        centred, sizes = meanings - self._centre, shares.sum(axis=0) + 1e-3
        means = centred.T @ shares / sizes
        weighed = centred * np.sqrt(shares.sum(axis=1, keepdims=True))
        within = (weighed.T @ weighed - (means * sizes) @ means.T) * (len(means) / sizes.sum())
        within[np.diag_indices_from(within)] += SHRINKAGE
        directions = np.linalg.solve(within, means)
        lengths = np.sqrt(np.abs((means * directions).sum(axis=0)) + 1e-5)
        return self._standardised(Linear(directions / lengths))

    def _standardised(self, linear: Linear) -> Linear:
        """On the sample each class then scores 0 on average, and the classes differ by 1."""
        scores = linear(self.vectors)
        bias = -scores.mean(axis=0)
        spread = float(np.sqrt((scores + bias).var(axis=1).mean()))
        return Linear(linear.of_meanings, linear.of_terms, bias).times(1 / max(spread, 1e-3))


def balanced(scores: Floats, balance: float) -> Floats:
    """Probabilities, after a step towards classes of equal size, or away if `balance` is < 0."""
    sizes = softmax(scores, axis=1).mean(axis=0)
    return np.asarray(softmax(scores - balance * np.log(sizes + 1e-5), axis=1))
