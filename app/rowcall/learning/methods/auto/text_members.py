"""The members for text: a linear model's opinion, which a ridge on the answers corrects."""

from dataclasses import dataclass
from math import log

import numpy as np
from scipy.special import softmax

from rowcall.learning.arrays import Floats
from rowcall.learning.features.table import Features
from rowcall.learning.features.text import TextVectors
from rowcall.learning.methods.auto.text_ridge import LabeledTexts, Ridge
from rowcall.learning.methods.auto.text_sample import Linear, balanced
from rowcall.learning.methods.auto.training_set import TrainingSet

BLOCK_ROWS = 1_024
# All that follows is tuned.
NAME_TRUST, NAME_DOUBT = 0.6, 0.7
"""How far the names are trusted before any answer, and about how many answers that is worth."""
ANCHOR, ANCHOR_LABELS = 0.3, 3
"""The say that well-fitting names keep in the discriminant. So many labels a class halve it."""
ROUNDS, SOFT_SHARPNESS, BALANCE, ANSWER_WEIGHT = 2, 13, 1.3, 4
CORRECTED_SHARE, ADDED_SHARE = 0.6, 0.28
"""Of the discriminant: the ridge's prior mean, and a vote of its own that outweighs no answer."""


@dataclass(frozen=True)
class NameScorer:
    """Before any answer. Nothing has checked the names, so no label is sure."""

    guess: Linear

    def __call__(self, features: Features) -> Floats:
        shares = softmax(self.guess(features.text), axis=1)
        return np.asarray(NAME_TRUST * shares + (1 - NAME_TRUST) / shares.shape[1])


@dataclass(frozen=True)
class TextMember:
    ridge: Ridge
    linear: Linear | None = None
    linear_share: float = 0

    def __call__(self, features: Features) -> Floats:
        starts = range(0, len(features), BLOCK_ROWS)
        scores = np.vstack([self.scores(features.text[at : at + BLOCK_ROWS]) for at in starts])
        return np.asarray(scores * (3 + 1.2 * log(scores.shape[1])))  # To log odds.

    def scores(self, text: TextVectors, likeness: Floats | None = None) -> Floats:
        opinion = self.linear_share * _centred_shares(self.linear, text) if self.linear else 0
        return opinion + self.ridge(text, likeness)


def text_kernel(training: TrainingSet) -> TextMember:
    """Around the guess from the class names, as far as the answers bear that out."""
    labeled, guess = training.texts, training.unlabeled.texts.guess
    if guess is None:
        return TextMember(labeled.ridge(0))
    guessed = _centred_shares(guess, labeled.text)
    trust = _trust(labeled, guessed)
    return TextMember(labeled.ridge(trust * guessed), guess, trust)


def self_taught_text(training: TrainingSet) -> TextMember:
    """Around a discriminant of the answers and the sample, which the kernel has labeled softly."""
    labeled, sample, member = training.texts, training.unlabeled.texts, text_kernel(training)
    class_count, is_open = labeled.one_hot.shape[1], sample.lacks_label(training.rows)
    say = ANCHOR * member.linear_share**3 / (1 + len(training) / class_count / ANCHOR_LABELS)
    meanings = np.vstack([sample.vectors.meanings[is_open], training.features.text.meanings])
    for _ in range(ROUNDS):
        scores = member.scores(sample.vectors, labeled.sample_likeness)
        soft = balanced(SOFT_SHARPNESS * scores, BALANCE)[is_open]
        found = sample.discriminant(meanings, np.vstack([soft, ANSWER_WEIGHT * labeled.one_hot]))
        found = found.plus(sample.guess.times(say)) if sample.guess else found
        found = found.times(0.55 + 0.26 * log(class_count + 1))
        ridge = labeled.ridge(CORRECTED_SHARE * _centred_shares(found, labeled.text))
        member = TextMember(ridge, found, CORRECTED_SHARE + ADDED_SHARE)
    return member


def _trust(labeled: LabeledTexts, guessed: Floats) -> float:
    """From 0 to 1: the guess's coefficient, by generalised least squares."""
    solved = labeled.solved(guessed)
    agreement = (solved * labeled.targets).sum() + NAME_DOUBT * NAME_TRUST
    return float(np.clip(agreement / ((solved * guessed).sum() + NAME_DOUBT), 0, 1))


def _centred_shares(linear: Linear, text: TextVectors) -> Floats:
    shares = softmax(linear(text), axis=1)
    return np.asarray(shares - 1 / shares.shape[1])
