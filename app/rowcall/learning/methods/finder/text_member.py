"""Two ridge regressions for text: one on the terms, and one on the meanings."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.sparse.linalg import LinearOperator, cg

from rowcall.learning.arrays import Floats
from rowcall.learning.features.table import Features
from rowcall.learning.features.text import TextVectors
from rowcall.learning.methods.finder.lessons import Lesson
from rowcall.learning.task import Task

# All are tuned on the three screening tables, and were checked on short texts.
LABEL_WEIGHT = 0.3
"""A label's mean weight, against 1 for the penalty. So strong a penalty keeps to the centroids."""
SOUGHT_SHARE = 0.8
"""The class's part of all the weight, however few its rows are."""
PRESUMED_WEIGHT, NAME_WEIGHT = 0.05, 0.15
"""Against 1 for an answer, and for a class with a description. A bare name may say nothing."""
STEPS, TOLERANCE = 15, 0.02
"""Of conjugate gradients. A closer fit ranks no better."""


@dataclass(frozen=True)
class TextMember:
    """Each score has a spread of 1 over the table."""

    of_terms: Floats
    of_meanings: Floats

    def __call__(self, features: Features) -> Floats:
        text = features.text
        return np.column_stack([text.terms @ self.of_terms, text.meanings @ self.of_meanings])


def text_member(task: Task, lesson: Lesson) -> TextMember:
    text, is_sought = lesson.features.text, lesson.is_sought
    weights = np.where(lesson.is_presumed, PRESUMED_WEIGHT, 1)
    # What is said of each class is one more example of it, so answers soon outweigh a wrong one.
    if (said := task.pool.class_vectors) is not None and task.pool.reading:
        terms = vstack([text.terms, said.terms], format="csr")
        text = TextVectors(np.vstack([text.meanings, said.meanings]), terms)
        is_sought = np.append(is_sought, np.arange(len(said)) == task.sought)
        own = np.array([1 if c.description else NAME_WEIGHT for c in task.pool.reading.classes])
        weights = np.append(weights, own * (said.meanings.any(axis=1) + 1e-6))
    for side, share in ((is_sought, SOUGHT_SHARE), (~is_sought, 1 - SOUGHT_SHARE)):
        weights[side] *= share / (weights[side].sum() or 1)
    weights *= LABEL_WEIGHT * (1 + np.count_nonzero(~lesson.is_presumed))
    usual = lesson.usual.text
    return TextMember(
        _ridge(text.terms, is_sought, weights, usual.terms),
        _ridge(text.meanings, is_sought, weights, usual.meanings),
    )


def _ridge(
    points: Floats | csr_array, is_sought: np.ndarray, weights: Floats, usual: Floats | csr_array
) -> Floats:
    """With a free intercept, which is left out."""
    width, across = points.shape[1], points.T
    if is_sought.all() or not is_sought.any():
        return np.zeros(width, dtype=np.float32)

    def pulled(values: np.ndarray) -> Floats:
        centred = weights * (values - np.average(values, weights=weights))
        return np.asarray(across @ centred.astype(np.float32))

    normal = LinearOperator((width, width), lambda v: pulled(points @ v) + v, dtype=np.float32)
    slopes = cg(normal, pulled(is_sought), rtol=TOLERANCE, maxiter=STEPS)[0]
    return np.asarray(slopes / max((usual @ slopes).std(), 1e-6))
