"""Distances between rows, and the kernels made of them. They work in place, for speed."""

import numpy as np

from rowcall.learning.arrays import Floats

FARTHEST = 30
"""In an exponent. Without a limit, far rows give denormal numbers, which are very slow."""


def squared_distances(points: Floats, others: Floats) -> Floats:
    squares: Floats = points @ (-2 * others.T)
    squares += np.einsum("ij,ij->i", points, points)[:, None]
    squares += np.einsum("ij,ij->i", others, others)
    return np.maximum(squares, 0, out=squares)


def distances(points: Floats, others: Floats) -> Floats:
    squares = squared_distances(points, others)
    return np.sqrt(squares, out=squares)


def spread(points: Floats) -> float:
    """The root of the mean squared distance between two rows, or 1 if all are alike."""
    value = float(np.sqrt(2 * points.var(axis=0, dtype=np.float64).sum()))
    return value if value > 1e-6 else 1.0


def gaussian(points: Floats, others: Floats) -> Floats:
    return _decayed(squared_distances(points, others))


def laplace(points: Floats, others: Floats) -> Floats:
    return _decayed(distances(points, others))


def matern(points: Floats, others: Floats) -> Floats:
    """Of order 3/2: (1 + d) exp(-d)."""
    gaps = distances(points, others)
    likeness = 1 + gaps
    likeness *= _decayed(gaps)
    return likeness


def _decayed(values: Floats) -> Floats:
    np.minimum(values, FARTHEST, out=values)
    return np.exp(np.negative(values, out=values), out=values)
