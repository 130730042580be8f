"""What the table's rows show before any has a label. It is worked out once, from a sample."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg.blas import sger
from sklearn.utils.extmath import randomized_svd

from rowcall.learning.arrays import Floats, Ints, Matrix, distinct_rows, no_rows
from rowcall.learning.methods.auto.graph import Graph
from rowcall.learning.methods.auto.metric_learning import inverse
from rowcall.learning.methods.auto.text_sample import TextSample
from rowcall.learning.task import Task

SAMPLE_ROWS = 2_500
"""The first question waits for a matrix of this size to be inverted."""
AXES = 12
"""The principal axes that trees may split along. Tuned."""
# The fine graph's most rows, and the multiplications that linking the whole table to it may take.
FINE_ROWS = 12_000
FINE_WORK = 10_000_000_000
FINE_OVERHEAD = 30
"""Comparing two rows costs as much as this many more columns would."""
TYPICAL_ROWS = 50
"""Enough for the usual start and its skips. Each takes a pass over the whole matrix."""
MOSTLY_TEXT = 0.6
"""From this share on, the start covers the texts and not the graph."""
GRAPH_NOISE = 0.05
"""The variance of a label around the graph's value. More trusts each label less. Tuned."""
LEAK = 0.01
"""The smaller it is, the further a label travels through the graph. Tuned."""


class UnlabeledSample:
    def __init__(self, task: Task) -> None:
        self.task = task
        drawn = self._shuffled()[: 2 * SAMPLE_ROWS]
        firsts, counts = distinct_rows(task.pool.features(drawn).dense)
        self.rows, self._counts = drawn[firsts[:SAMPLE_ROWS]], counts[:SAMPLE_ROWS]
        """No two are equal: copies would crowd each other's neighbours out of the graph."""
        self.features = task.pool.features(self.rows)

    @cached_property
    def texts(self) -> TextSample:
        return TextSample(self.task.pool)

    @cached_property
    def axes(self) -> Matrix:
        """The principal axes, as columns."""
        centred = self.features.dense - self.features.dense.mean(axis=0)
        count = min(AXES, *centred.shape)
        return np.asarray(randomized_svd(centred, count, random_state=self.task.seed)[2].T)

    @cached_property
    def graph(self) -> Graph:
        """Of the sample."""
        return Graph(self.features.dense, neighbours=12, sharpness=4, loop=0.135)

    @cached_property
    def fine_graph(self) -> Graph | None:
        """Of as many rows as there is time to compare the whole table with, unless that is few."""
        size, width = len(self.task.pool), self.features.dense.shape[1]
        count = min(FINE_ROWS, FINE_WORK // (size * (width + FINE_OVERHEAD)))
        if count < min(size, SAMPLE_ROWS):
            return None
        points = self.task.pool.features(self._shuffled()[:count]).dense
        return Graph(points, neighbours=15, sharpness=8, loop=0)

    def _shuffled(self) -> Ints:
        return np.random.default_rng(self.task.seed).permutation(len(self.task.pool))

    @cached_property
    def closeness(self) -> Floats:
        """A kernel between the sample's rows: high where short steps lead from one to the other.

        It is ((1 + LEAK) I - S)⁻¹ for the graph's steps S, as in label spreading (Zhou and
        others, 2004), scaled to a diagonal of ones.
        """
        laplacian = (-self.graph.steps).toarray()
        laplacian[np.diag_indices_from(laplacian)] += 1 + LEAK
        kernel = inverse(laplacian)[0]
        roots = np.sqrt(np.diag(kernel))
        kernel /= roots  # In place, since fresh memory of this size is slow to get.
        kernel /= roots[:, None]
        return kernel

    @cached_property
    def typical_rows(self) -> Ints:
        """The sample in the order of the start. Rows that repeat a text come last."""
        pool = self.task.pool
        first = (
            self.texts.typical_rows(TYPICAL_ROWS) if pool.text_share > MOSTLY_TEXT else no_rows()
        )
        then = self._telling() if len(first) < TYPICAL_ROWS else no_rows()
        rows = np.concatenate([first, then, self.rows])
        if pool.texts is None:
            return rows
        return np.asarray(
            rows[np.argsort(pd.Index(pool.texts.places[rows]).duplicated(), kind="stable")]
        )

    def _telling(self) -> Ints:
        """Each is the row whose label would tell the graph most, given the labels before it.

        Greedy V-optimal design (Ji and Han, 2012): a label at row i takes |Σᵢ|² / (Σᵢᵢ + noise)
        off the total variance, where Σ is the covariance that is left. A row's variance counts
        once for each of its copies.
        """
        roots = np.sqrt(self._counts, dtype=np.float32)
        unknown = self.closeness * roots
        unknown *= roots[:, None]
        chosen: list[int] = []
        for _ in range(min(TYPICAL_ROWS, len(unknown))):
            noisy = np.diag(unknown) + GRAPH_NOISE * roots**2
            gains = np.einsum("ij,ij->i", unknown, unknown) / noisy
            gains[chosen] = -1
            chosen.append(best := int(gains.argmax()))
            told = unknown[best] / np.sqrt(noisy[best])
            unknown = sger(-1, told, told, a=unknown.T, overwrite_a=True).T
        return np.asarray(self.rows[chosen])
