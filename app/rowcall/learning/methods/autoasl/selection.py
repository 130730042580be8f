"""Step 1: which candidates vote."""

from collections.abc import Sequence

import numpy as np

from rowcall.learning.arrays import Floats
from rowcall.learning.methods.autoasl.candidates import Candidate
from rowcall.learning.models.training import Examples, folds

MOST_ROWS = 400


def members(candidates: Sequence[Candidate], scores: Floats, tau: float) -> list[Candidate]:
    # AutoGluon comes last, and may have been installed or removed since the scores were saved.
    return [one for one, score in zip(candidates, scores, strict=False) if score > tau]


def cross_validate(candidate: Candidate, examples: Examples, seed: int) -> float:
    """The accuracy on held-out examples, or NaN if the candidate is too slow to try."""
    if examples.class_count > candidate.most_classes:
        return np.nan
    correct = 0
    for held_out in folds(examples.labels):
        votes = candidate.vote(examples[~held_out], examples.points[held_out], seed)
        correct += int((votes == examples.labels[held_out]).sum())
    return correct / len(examples)
