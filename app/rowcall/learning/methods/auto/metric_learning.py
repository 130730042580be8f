"""Learning from the labels which columns and directions make two rows alike."""

import numpy as np
from scipy.linalg import eigh, lapack

from rowcall.learning.arrays import Floats
from rowcall.learning.methods.auto.distances import distances, spread


def inverse(gram: Floats) -> tuple[Floats, float]:
    """Of a positive definite matrix, which it overwrites, and its log determinant."""
    factor_of, invert = lapack.get_lapack_funcs(("potrf", "potri"), (gram,))
    factor, failed = factor_of(gram.T, lower=True, overwrite_a=True)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite")
    log_determinant = float(2 * np.log(np.diag(factor)).sum())
    lower = invert(factor, lower=True, overwrite_c=True)[0]
    whole = lower + lower.T
    np.fill_diagonal(whole, np.diag(lower))
    return whole, log_determinant


def negative_log_evidence(gram: Floats, targets: Floats) -> float:
    """Of a Gaussian process at its best amplitude, per label: (log yᵀK⁻¹y + log|K| / n) / 2."""
    precision, log_determinant = inverse(gram.copy())
    energy = float((precision @ targets * targets).sum())
    return float(np.log(energy) + log_determinant / len(gram)) / 2


def learn_metric(points: Floats, targets: Floats) -> Floats:
    """A linear map that stretches the directions in which the label changes, strongest last.

    It is the root of a kernel model's mean gradient outer product: one step of a recursive
    feature machine (Radhakrishnan and others, 2024).
    """
    scaled = points.astype(np.float64) * (0.5 / spread(points))
    gaps = distances(scaled, scaled)
    likeness = np.exp(-gaps)
    solved = np.linalg.solve(likeness + 0.02 * np.eye(len(gaps)), targets)
    pull = np.where(gaps > 1e-4, likeness / np.maximum(gaps, 1e-4), 0)
    outer = np.zeros((points.shape[1],) * 2)
    for weights in solved.T:
        gradients = pull @ (weights[:, None] * scaled) - (pull @ weights)[:, None] * scaled
        outer += gradients.T @ gradients
    strengths, directions = eigh(outer)
    # The floor leaves plain distances where the labels show no direction.
    stretch = directions * np.sqrt(np.maximum(strengths, 1e-12))
    return np.asarray(stretch / spread(points @ stretch), dtype=np.float32)
