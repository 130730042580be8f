"""The rows to ask about while there is too little to learn from."""

import warnings

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import pairwise_distances_argmin
from sklearn.random_projection import GaussianRandomProjection

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.task import Task

SAMPLE_ROWS = 3_000
MOST_CENTRES = 100
MOST_COLUMNS = 128


def covering_rows(task: Task, candidates: Ints, count: int) -> Ints:
    """Up to `count` of the candidates: those nearest to k-means centres, then random ones.

    Large clusters come first, so a prefix covers as much of the table as it can.
    """
    shuffled = _shuffled(task, candidates)
    if not 0 < count < len(candidates):
        return shuffled[: max(count, 0)]
    sample = shuffled[:SAMPLE_ROWS]
    points = _narrowed(task.pool.features(sample).dense, task.seed)
    central = sample[_central_points(points, min(count, MOST_CENTRES), task.seed)]
    return np.concatenate([central, shuffled[~np.isin(shuffled, central)]])[:count]


def _shuffled(task: Task, rows: Ints) -> Ints:
    """Each row keeps its place in the order when others leave, so the sample barely changes."""
    places = np.random.default_rng(task.seed).random(len(task.pool))
    return rows[np.argsort(places[rows])].astype(np.int64)


def _narrowed(points: Floats, seed: int) -> Floats:
    if points.shape[1] <= MOST_COLUMNS:
        return points
    projection = GaussianRandomProjection(MOST_COLUMNS, random_state=seed)
    return np.asarray(projection.fit_transform(points))


def _central_points(points: Floats, count: int, seed: int) -> Ints:
    with warnings.catch_warnings():
        # Identical rows give fewer clusters than asked for, which is fine.
        warnings.simplefilter("ignore", ConvergenceWarning)
        clusters = KMeans(count, n_init=1, max_iter=15, random_state=seed).fit(points)
    largest_first = np.argsort(-np.bincount(clusters.labels_, minlength=count), kind="stable")
    nearest = pairwise_distances_argmin(clusters.cluster_centers_[largest_first], points)
    return np.array(list(dict.fromkeys(nearest)), dtype=np.int64)
