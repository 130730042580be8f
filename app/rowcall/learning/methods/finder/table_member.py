"""For numbers and categories: extra trees, and a kernel model on the columns that those use."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from rowcall.learning.arrays import Floats, Matrix
from rowcall.learning.features.table import Features
from rowcall.learning.methods.auto.distances import gaussian, spread
from rowcall.learning.methods.auto.members import extra_trees
from rowcall.learning.methods.finder.lessons import Lesson, Member

TREES = 16
"""In each fold. More take time in proportion, and only smooth the votes."""
LEAST_VOTE = 0.02
"""Added to the trees' vote, so that among rows with none the kernel decides."""
LANDMARKS = 160
"""The rows that stand for the whole kernel (Nyström's method). Time grows with their square."""
RIDGE, NEWTON_STEPS = 0.03, 7
"""A weaker ridge bends the boundary more, and needs more steps."""
TELLING_ROWS = 30
"""With so many rows of the class, the trees alone say how much each column counts."""


@dataclass(frozen=True)
class TableMember:
    """Both scores are roughly on the scale of log odds."""

    trees: list[tuple[Any, Floats]]
    stretch: Floats
    landmarks: Floats
    weights: Floats

    def __call__(self, features: Features) -> Floats:
        points = features.dense
        votes = sum(shares[tree.apply(points), 1] for tree, shares in self.trees) / len(self.trees)
        near = gaussian(points * self.stretch, self.landmarks) @ self.weights
        return np.column_stack([np.log(votes + LEAST_VOTE), near])


@dataclass(frozen=True)
class NoOpinion:
    def __call__(self, features: Features) -> Floats:
        return np.zeros((len(features), 2))


def table_member(lesson: Lesson) -> Member:
    points, is_sought = lesson.features.dense, lesson.is_sought
    if is_sought.all() or not is_sought.any():
        return NoOpinion()
    trees = extra_trees(points, is_sought.astype(np.int64), lesson.seed, TREES)
    used = np.mean([tree.compute_feature_importances() for tree, _ in trees], axis=0)
    say = min(1, is_sought.sum() / TELLING_ROWS)
    stretch = np.sqrt(1 - say + say * used * len(used), dtype=np.float32)
    stretch /= spread(lesson.usual.dense * stretch)
    points, rng = points * stretch, np.random.default_rng(lesson.seed)
    sides = (rng.permutation(points[side])[: LANDMARKS // 2] for side in (is_sought, ~is_sought))
    landmarks = np.vstack(list(sides))
    return TableMember(trees, stretch, landmarks, _kernel_weights(points, is_sought, landmarks))


def _kernel_weights(points: Matrix, is_sought: np.ndarray, landmarks: Matrix) -> Floats:
    """Of a logistic regression. scikit-learn's checks would take as long as these few steps."""
    exact = landmarks.astype(np.float64)
    strengths, axes = np.linalg.eigh(gaussian(exact, exact))
    whitening = (axes / np.sqrt(strengths + 1e-3)).astype(np.float32)
    # A large constant is an intercept that the ridge barely holds.
    design = np.pad(gaussian(points, landmarks) @ whitening, ((0, 0), (0, 1)), constant_values=3)
    slopes = np.zeros(design.shape[1], dtype=np.float32)
    for _ in range(NEWTON_STEPS):
        chances = expit(design @ slopes)
        weighed = design * np.sqrt(chances * (1 - chances))[:, None]
        curvature = weighed.T @ weighed + RIDGE * np.eye(len(slopes))
        slopes += np.linalg.solve(curvature, (is_sought - chances) @ design - RIDGE * slopes)
    return np.asarray(whitening @ slopes[:-1])
