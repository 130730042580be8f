"""Snuba (Varma and Ré, 2018) for two classes. A vote is -1 or 1, and 0 abstains."""

from itertools import combinations

import numpy as np
from scipy.special import expit

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.models.training import Examples

MOST_HEURISTICS = 20
MOST_PAIRS = 200
BANDS = np.linspace(0.25, 0.45, 5)
"""A heuristic abstains while its probability is within one of these of a half."""
RISK = 0.05


def snuba_labels(labeled: Examples, points: Floats, seed: int) -> tuple[Ints, Ints]:
    """The positions of the points that the heuristics label, and their labels."""
    known, signs = len(labeled), 2 * labeled.labels - 1
    views = _views(np.vstack([labeled.points, points]), seed)
    kept, odds = np.empty((0, views.shape[1])), np.zeros(views.shape[1])
    doubted = np.arange(known)
    while len(kept) < MOST_HEURISTICS and len(doubted):
        votes, f1 = _synthesize(views, signs, doubted)
        novelty = _jaccard_distance(votes[:, known:] != 0, kept[:, known:].any(axis=0))
        trial = np.vstack([kept, votes[np.argmax(f1 + novelty)]])
        accuracies, new_odds = _aggregate(trial)
        if len(kept) and _is_misjudged(accuracies, trial[:, :known], signs):
            break
        kept, odds = trial, new_odds
        doubt = 0.5 - 0.5 ** (1 + 1.5 * np.log10(1 + len(kept)))
        doubted = np.flatnonzero(np.abs(expit(odds[:known]) - 0.5) <= doubt)
    rows = np.flatnonzero(odds[known:])
    return rows, (odds[known:][rows] > 0).astype(np.int64)


def _views(points: Floats, seed: int) -> Floats:
    """Each feature alone and some pairs, with a constant: shape (heuristics, rows, 3)."""
    width = points.shape[1]
    pairs = np.random.default_rng(seed).permutation(list(combinations(range(width), 2)))
    zero, one = width, width + 1
    subsets = [(column, zero, one) for column in range(width)]
    subsets += [(*pair, one) for pair in pairs[:MOST_PAIRS]]
    padded = np.column_stack([points, np.zeros(len(points)), np.ones(len(points))])
    return padded[:, subsets].transpose(1, 0, 2)


def _synthesize(views: Floats, signs: Ints, doubted: Ints) -> tuple[Floats, Floats]:
    """A logistic regression on each view, with the band that gives it the best F1."""
    seen, weights = views[:, doubted], np.zeros((len(views), 3, 1))
    for _ in range(8):  # Newton steps with a unit penalty, for all views at once.
        chance = expit(seen @ weights)
        slope = seen.mT @ (chance - (signs[doubted, None] > 0)) + weights
        weights -= np.linalg.solve(seen.mT @ (seen * chance * (1 - chance)) + np.eye(3), slope)
    lean = expit(views @ weights)[..., 0] - 0.5
    f1 = np.array([_f1(_votes(lean[:, : len(signs)], band), signs) for band in BANDS])
    return _votes(lean, BANDS[f1.argmax(axis=0), None]), f1.max(axis=0)


def _votes(lean: Floats, band: Floats) -> Floats:
    return np.sign(lean) * (np.abs(lean) > band)


def _f1(votes: Floats, signs: Ints) -> Floats:
    """Precision is over the rows that got a vote, and recall over all."""
    return 2 * (votes == signs).sum(axis=1) / ((votes != 0).sum(axis=1) + len(signs))


def _jaccard_distance(covers: np.ndarray, covered: np.ndarray) -> Floats:
    return 1 - (covers & covered).sum(axis=1) / np.maximum((covers | covered).sum(axis=1), 1)


def _aggregate(votes: Floats) -> tuple[Floats, Floats]:
    """Each heuristic's accuracy, learned without labels by EM, and each row's log odds."""
    accuracies, counts = np.full(len(votes), 0.7), np.abs(votes).sum(axis=1)
    for _ in range(20):
        odds = np.log(accuracies / (1 - accuracies)) @ votes
        accuracies = ((expit(votes * odds) * np.abs(votes)).sum(axis=1) + 1.4) / (counts + 2)
    return accuracies, odds


def _is_misjudged(accuracies: Floats, votes: Floats, signs: Ints) -> bool:
    """Whether a learned accuracy is further from that on the labeled rows than chance allows."""
    counts = np.maximum(np.abs(votes).sum(axis=1), 1)
    allowed = np.sqrt(np.log(2 * len(votes) / RISK) / (2 * counts))
    return bool((np.abs(accuracies - (votes == signs).sum(axis=1) / counts) > allowed).any())
