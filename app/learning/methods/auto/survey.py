"""What the table's rows show before any has a label. It is worked out once, from a sample."""

from functools import cached_property

import numpy as np
from scipy.linalg.blas import sger
from scipy.sparse import csr_array
from sklearn.utils.extmath import randomized_svd

from app.learning.encoders import Matrix
from app.learning.method import Floats, Ints, Task
from app.learning.methods.auto.distances import squared_distances
from app.learning.methods.auto.metrics import inverse

SAMPLE_ROWS = 2_500
AXES = 12
NEIGHBOURS = 7
LINKS = 3
TYPICAL_ROWS = 50
GRAPH_NOISE = 0.05
LEAK = 0.01
"""The smaller it is, the further a label travels through the graph."""


class Survey:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.rows = np.random.default_rng(task.seed).permutation(len(task.pool))[:SAMPLE_ROWS]
        self.sample = task.pool.features(self.rows)

    @cached_property
    def axes(self) -> Matrix:
        """The principal axes, as columns."""
        centred = self.sample.dense - self.sample.dense.mean(axis=0)
        count = min(AXES, *centred.shape)
        return np.asarray(randomized_svd(centred, count, random_state=self.task.seed)[2].T)

    @cached_property
    def closeness(self) -> Floats:
        """A kernel between the sample's rows: high where short steps lead from one to the other."""
        graph = self._nearest(self.sample.dense, NEIGHBOURS + 1)[0]
        edges = np.eye(len(graph), dtype=np.float32)
        np.put_along_axis(edges, graph, 1, axis=1)
        edges += edges.T
        laplacian = -_with_unit_scale(edges, edges.sum(axis=1))
        laplacian[np.diag_indices_from(laplacian)] += 1 + LEAK
        kernel = inverse(laplacian)[0]
        return _with_unit_scale(kernel, np.diag(kernel))

    @cached_property
    def typical_rows(self) -> Ints:
        """Each is the row whose label would tell the graph most, given the labels before it."""
        unknown = self.closeness.copy()
        chosen: list[int] = []
        for _ in range(min(TYPICAL_ROWS, len(unknown))):
            noisy = np.diag(unknown) + GRAPH_NOISE
            gains = np.einsum("ij,ij->i", unknown, unknown) / noisy
            gains[chosen] = -1
            chosen.append(best := int(gains.argmax()))
            told = unknown[best] / np.sqrt(noisy[best])
            unknown = sger(-1, told, told, a=unknown.T, overwrite_a=True).T
        return np.asarray(self.rows[chosen])

    def links(self, points: Matrix) -> csr_array:
        """Each row as a blend of the nearest rows of the sample."""
        places, squares = self._nearest(points, LINKS)
        shares = np.exp(-2 * squares / (squares.mean(axis=1, keepdims=True) + 1e-6))
        shares /= shares.sum(axis=1, keepdims=True)
        starts = np.arange(0, shares.size + 1, shares.shape[1])
        return csr_array((shares.ravel(), places.ravel(), starts), (len(points), len(self.sample)))

    def _nearest(self, points: Matrix, count: int) -> tuple[np.ndarray, Floats]:
        """For so few neighbours, repeated minima are much faster than a partition."""
        squares, each = squared_distances(points, self.sample.dense), np.arange(len(points))
        places, found = [], []
        for _ in range(min(count, len(self.sample))):
            places.append(squares.argmin(axis=1))
            found.append(squares[each, places[-1]])
            squares[each, places[-1]] = np.inf
        return np.column_stack(places), np.column_stack(found)


def _with_unit_scale(matrix: Floats, sizes: Floats) -> Floats:
    roots = np.sqrt(sizes)
    return np.asarray(matrix / roots / roots[:, None])
