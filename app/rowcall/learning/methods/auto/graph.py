"""Rows linked to their nearest neighbours, and labels that flow along those links."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from rowcall.learning.arrays import Floats, Ints, Matrix

BLOCK_ROWS = 64
"""Blocks that fit in the processor's cache are several times faster."""
FLOW_STEPS = 80
"""Each carries a label one link further, and takes a pass over the graph."""
FLOW_LEAK = 0.001
"""The smaller it is, the further a label travels. Tuned."""
ANSWER_PULL = 2
"""How firmly a labeled row keeps its label, against a pull of 1 from its neighbours. Tuned."""


class Graph:
    """A link's strength falls with its length, in units of how far apart the rows there lie.

    `steps` is S = D^-½ W D^-½ of label spreading (Zhou and others, 2004), for strengths W.
    """

    def __init__(self, points: Matrix, neighbours: int, sharpness: float, loop: float) -> None:
        """`loop` links each row to itself, which keeps an outlier's label from travelling."""
        self._lifted = np.vstack([-2 * points.T, np.einsum("ij,ij->i", points, points)])
        places, squares = self.nearest(points, neighbours + 1)
        reach = np.sqrt(squares[:, -1])
        lengths = squares / (reach[:, None] * reach[places] + 1e-4)
        strengths = np.exp(-sharpness * np.minimum(lengths, 2))
        strengths[places == np.arange(len(points))[:, None]] = loop
        edges = self._sparse(places, strengths)
        edges += edges.T
        scale = diags_array((edges.sum(axis=1) + 1e-9) ** -0.5)
        self.steps = csr_array(scale @ edges @ scale, dtype=np.float32)

    def __len__(self) -> int:
        return int(self._lifted.shape[1])

    def links(self, points: Matrix, count: int) -> csr_array:
        """Each of these rows as a blend of the graph's `count` nearest rows."""
        places, squares = self.nearest(points, count)
        shares = np.exp(-2 * squares / (squares.mean(axis=1, keepdims=True) + 1e-6))
        return self._sparse(places, shares / shares.sum(axis=1, keepdims=True))

    def flow(self, labels: Floats) -> Floats:
        """How much of each class reaches each row, from one-hot labels with 0 for the unknown.

        It solves ((1 + FLOW_LEAK) I + P - S) F = P Y, where P holds each labeled row's pull.
        """
        pull = ANSWER_PULL * labels
        system = diags_array(1 + FLOW_LEAK + pull.sum(axis=1)) - self.steps
        return np.maximum(_roughly_solved(system, pull), 0)

    def nearest(self, points: Matrix, count: int) -> tuple[Ints, Floats]:
        """The places of the nearest rows, and their squared distances."""
        shape = (len(points), min(count, len(self)))
        places, squares = np.empty(shape, dtype=np.int64), np.empty(shape, dtype=np.float32)
        padded = np.column_stack([points, np.ones(len(points), dtype=np.float32)])
        for first in range(0, len(points), BLOCK_ROWS):
            block = slice(first, first + BLOCK_ROWS)
            gaps = padded[block] @ self._lifted
            each = np.arange(len(gaps))
            # For so few neighbours, repeated minima are much faster than a partition.
            for rank in range(shape[1]):
                places[block, rank] = found = gaps.argmin(axis=1)
                squares[block, rank] = gaps[each, found]
                gaps[each, found] = np.inf
        return places, np.maximum(squares + np.einsum("ij,ij->i", points, points)[:, None], 0)

    def _sparse(self, places: Ints, values: Floats) -> csr_array:
        starts = np.arange(0, values.size + 1, values.shape[1])
        return csr_array((values.ravel(), places.ravel(), starts), (len(places), len(self)))


def _roughly_solved(system: csr_array, targets: Floats) -> Floats:
    """By conjugate gradients. SciPy's take one column at a time, which is slow for many classes."""
    solution, left, direction = np.zeros_like(targets), targets.copy(), targets
    error = np.einsum("ij,ij->j", left, left)
    for _ in range(FLOW_STEPS):
        change = system @ direction
        stride = error / (np.einsum("ij,ij->j", direction, change) + 1e-20)
        solution += stride * direction
        left -= stride * change
        before, error = error, np.einsum("ij,ij->j", left, left)
        direction = left + error / (before + 1e-20) * direction
    return solution
