"""Step 1: which candidates vote."""

import numpy as np

from app.learning.method import Floats, Ints
from app.learning.methods.autoasl.candidates import CANDIDATES, Candidate
from app.learning.training import Examples, folds

MOST_ROWS = 400


def cross_validate(examples: Examples, seed: int) -> Floats:
    """Each candidate's accuracy on held-out examples, or NaN if it is too slow to try."""
    return np.array([_accuracy(candidate, examples, seed) for candidate in CANDIDATES])


def members(scores: Floats, tau: float) -> list[Candidate]:
    return [one for one, score in zip(CANDIDATES, scores, strict=False) if score > tau]


def cast_votes(
    voters: list[Candidate], examples: Examples, points: Floats, seed: int
) -> list[Ints]:
    return [voter.vote(examples, points, seed) for voter in voters]


def _accuracy(candidate: Candidate, examples: Examples, seed: int) -> float:
    if examples.class_count > candidate.most_classes:
        return np.nan
    correct = 0
    for held_out in folds(examples.labels):
        votes = candidate.vote(examples[~held_out], examples.points[held_out], seed)
        correct += int((votes == examples.labels[held_out]).sum())
    return correct / len(examples)
