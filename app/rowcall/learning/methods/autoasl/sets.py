"""Steps 3 and 4: sorting rows into sets by their votes, and drawing from the sets."""

from dataclasses import dataclass

import numpy as np

from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.models.training import margins

# Keeps a probability that equals a threshold on the outside, whatever its last bits are.
ROUNDING = 1e-6


@dataclass(frozen=True)
class Assignment:
    """Three masks that together hold each row once."""

    confident: np.ndarray
    uncertain: np.ndarray

    @property
    def disagreement(self) -> np.ndarray:
        return np.asarray(~self.confident & ~self.uncertain)


def count_votes(member_votes: list[Ints], probabilities: Floats) -> Floats:
    """Votes for each class, of shape (rows, classes). The lead's probabilities are one more."""
    counts = np.zeros(probabilities.shape)
    for votes in [*member_votes, probabilities.argmax(axis=1)]:
        counts[np.arange(len(counts)), votes] += 1
    return counts


def assign(member_votes: list[Ints], probabilities: Floats, sigma: float, rho: float) -> Assignment:
    counts = count_votes(member_votes, probabilities)
    unanimous = counts.max(axis=1) == len(member_votes) + 1
    split_evenly = ~unanimous & (margins(counts) <= 1)
    return Assignment(
        confident=unanimous & (probabilities.max(axis=1) > sigma + ROUNDING),
        uncertain=split_evenly & (margins(probabilities) < 2 * rho - 1 - ROUNDING),
    )


def quotas(class_sizes: Ints, total: int) -> Ints:
    """Share `total` out in proportion to the class sizes, by largest remainder."""
    whole, remainders = np.divmod(class_sizes * total, class_sizes.sum())
    whole[np.argsort(-remainders, kind="stable")[: total - whole.sum()]] += 1
    return np.asarray(whole)


def draw(rows: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Uniformly, and all of them if there are too few."""
    return rng.permutation(rows)[:count]


def draw_stratified(labels: Ints, class_sizes: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Positions in `labels`. A class that is short of its quota gives what it has."""
    drawn = [
        draw(np.flatnonzero(labels == label), quota, rng)
        for label, quota in enumerate(quotas(class_sizes, count))
    ]
    return np.concatenate([no_rows(), *drawn])


def least_sure_first(rows: Ints, probabilities: Floats) -> Ints:
    return rows[np.argsort(margins(probabilities), kind="stable")]


def first_distinct(count: int, *groups: Ints) -> Ints:
    """The first `count` rows of the groups in turn, each row once."""
    rows = np.concatenate(groups)
    return rows[np.sort(np.unique(rows, return_index=True)[1])[:count]]
