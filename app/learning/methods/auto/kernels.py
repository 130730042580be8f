"""Kernel ridge members: closed-form fits that label a row like the answered rows near it."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.utils.extmath import safe_sparse_dot

from app.learning.encoders import Matrix
from app.learning.method import Floats
from app.learning.methods.auto.lessons import Lessons, Member
from app.learning.pool import Features

MOST_ROWS = 2_500
BLOCK_CELLS = 250_000

Kernel = Callable[[Features], Matrix]
"""Features to their likeness to each training row."""


def squared_distances(points: Matrix, others: Matrix) -> Matrix:
    squares: Matrix = points @ (-2 * others.T)
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return np.maximum(squares, 0, out=squares)


def spread(points: Matrix) -> float:
    """The root of the mean squared distance between two rows."""
    return float(np.sqrt(2 * points.var(axis=0).sum())) or 1.0


def gaussian(points: Matrix, others: Matrix) -> Matrix:
    squares = squared_distances(points, others)
    # Without the limit, far rows give denormal numbers, which are very slow.
    np.minimum(squares, 30, out=squares)
    return np.exp(np.negative(squares, out=squares), out=squares)


def laplace(points: Matrix, others: Matrix) -> Matrix:
    distances = squared_distances(points, others)
    np.sqrt(distances, out=distances)
    return np.exp(np.negative(distances, out=distances), out=distances)


def kernel_ridge(lessons: Lessons, kernel: Kernel, ridge: float) -> Member:
    gram = kernel(lessons.features).astype(np.float64)
    gram[np.diag_indices_from(gram)] += ridge
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    targets = lessons.one_hot - 1 / len(lessons.classes)
    log_odds = 2 + 1.5 * np.log(len(lessons.classes))
    weights = (log_odds * cho_solve(factor, targets, check_finite=False)).astype(np.float32)
    # Blocks that fit in the processor's cache are several times faster.
    block = max(256, BLOCK_CELLS // len(lessons))

    def scores(features: Features) -> Floats:
        starts = range(0, len(features), block)
        return np.vstack([kernel(features[at : at + block]) @ weights for at in starts])

    return scores


def plain_kernel(lessons: Lessons) -> Member:
    lessons = lessons.head(MOST_ROWS)
    scale = np.float32(1.4 / spread(lessons.points))
    known = lessons.points * scale
    return kernel_ridge(lessons, lambda features: gaussian(features.dense * scale, known), 0.1)


def text_kernel(lessons: Lessons) -> Member | None:
    """On the texts' full vectors, of which the other members see only a summary."""
    lessons = lessons.head(MOST_ROWS)
    known = [block.T for block in lessons.features.texts]
    if not known:
        return None

    def kernel(features: Features) -> Matrix:
        pairs = zip(features.texts, known, strict=True)
        cosines = sum(safe_sparse_dot(*pair, dense_output=True) for pair in pairs) / len(known)
        return np.asarray(np.exp(1.5 * (cosines - 1)))

    return kernel_ridge(lessons, kernel, 0.1)
