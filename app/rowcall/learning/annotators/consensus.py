"""Combines conflicting answers by each annotator's reliability (Dawid and Skene, 1979)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from rowcall.learning.arrays import Floats, Ints

_STEPS = 20
# Imagined answers: this many of each class at the annotator's overall accuracy, which in turn
# starts from as many at the usual one. They keep a few shared rows from deciding everything.
_IMAGINED_ANSWERS = 4
_USUAL_ACCURACY = 0.8


@dataclass(frozen=True)
class Votes:
    """One entry for each answer to a row that several people have answered, oldest first."""

    rows: Ints
    annotators: Ints
    labels: Ints


def combine(votes: Votes, prior: Floats) -> Ints:
    """For each distinct row, ascending, the likeliest of the labels that it was given.

    `prior` is the model's view of those rows, of shape (rows, classes).
    """
    rows = np.unique(votes.rows, return_inverse=True)[1]
    annotators = np.unique(votes.annotators, return_inverse=True)[1]
    tally = np.zeros(prior.shape)
    np.add.at(tally, (rows, votes.labels), 1)
    belief = tally * prior / (tally * prior).sum(axis=1, keepdims=True)
    for _ in range(_STEPS):
        confusion = _confusion(annotators, votes.labels, belief[rows])
        evidence = np.log(prior)
        np.add.at(evidence, rows, np.log(confusion[annotators, votes.labels]))
        belief = softmax(evidence, axis=1)
    return np.asarray(np.where(tally > 0, belief, -1).argmax(axis=1))


def _confusion(annotators: Ints, labels: Ints, belief: Floats) -> Floats:
    """The chance of each answer, of shape (annotators, answered class, true class)."""
    class_count = belief.shape[1]
    counts = np.zeros((annotators.max() + 1, class_count, class_count))
    np.add.at(counts, (annotators, labels), belief)
    right = np.trace(counts, axis1=1, axis2=2) + _IMAGINED_ANSWERS * _USUAL_ACCURACY
    accuracy = (right / (counts.sum(axis=(1, 2)) + _IMAGINED_ANSWERS))[:, None, None]
    usual = np.where(np.eye(class_count), accuracy, (1 - accuracy) / max(1, class_count - 1))
    counts += _IMAGINED_ANSWERS * usual
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))
