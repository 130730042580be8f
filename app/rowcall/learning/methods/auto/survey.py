"""What the table's rows show before any has a label. It is worked out once, from a sample."""

from functools import cached_property

import numpy as np
from scipy.linalg.blas import sger
from sklearn.utils.extmath import randomized_svd

from rowcall.learning.encoders import Matrix
from rowcall.learning.method import Floats, Ints, Task
from rowcall.learning.methods.auto.graph import Graph
from rowcall.learning.methods.auto.metrics import inverse

SAMPLE_ROWS = 2_500
AXES = 12
FINE_ROWS = 12_000
FINE_WORK = 10_000_000_000
FINE_OVERHEAD = 30
"""Comparing two rows costs as much as this many more columns would."""
TYPICAL_ROWS = 50
GRAPH_NOISE = 0.05
LEAK = 0.01
"""The smaller it is, the further a label travels through the graph."""


class Survey:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.rows = self._shuffled()[:SAMPLE_ROWS]
        self.sample = task.pool.features(self.rows)

    @cached_property
    def axes(self) -> Matrix:
        """The principal axes, as columns."""
        centred = self.sample.dense - self.sample.dense.mean(axis=0)
        count = min(AXES, *centred.shape)
        return np.asarray(randomized_svd(centred, count, random_state=self.task.seed)[2].T)

    @cached_property
    def graph(self) -> Graph:
        """Of the sample."""
        return Graph(self.sample.dense, neighbours=12, sharpness=4, loop=0.135)

    @cached_property
    def fine_graph(self) -> Graph | None:
        """Of as many rows as there is time to compare the whole table with, unless that is few."""
        size, width = len(self.task.pool), self.sample.dense.shape[1]
        count = min(FINE_ROWS, FINE_WORK // (size * (width + FINE_OVERHEAD)))
        if count < len(self.rows):
            return None
        points = self.task.pool.features(self._shuffled()[:count]).dense
        return Graph(points, neighbours=15, sharpness=8, loop=0)

    def _shuffled(self) -> Ints:
        return np.random.default_rng(self.task.seed).permutation(len(self.task.pool))

    @cached_property
    def closeness(self) -> Floats:
        """A kernel between the sample's rows: high where short steps lead from one to the other."""
        laplacian = (-self.graph.steps).toarray()
        laplacian[np.diag_indices_from(laplacian)] += 1 + LEAK
        kernel = inverse(laplacian)[0]
        roots = np.sqrt(np.diag(kernel))
        kernel /= roots  # In place, since fresh memory of this size is slow to get.
        kernel /= roots[:, None]
        return kernel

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
