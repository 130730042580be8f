"""Members that label a row like the labeled rows near it, by kernel ridge or along a graph."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from rowcall.learning.arrays import Floats
from rowcall.learning.features.table import Features
from rowcall.learning.methods.auto.distances import laplace, matern, spread
from rowcall.learning.methods.auto.graph import Graph
from rowcall.learning.methods.auto.label_model import LEAST_TRUST
from rowcall.learning.methods.auto.metric_learning import negative_log_evidence
from rowcall.learning.methods.auto.training_set import Columns, Member, TrainingSet
from rowcall.learning.methods.auto.unlabeled import GRAPH_NOISE

MOST_ROWS = 2_000
"""A fit takes time in the cube of its labels."""
RIDGE = 0.02
CORRECTION_RIDGE, CONFIDENCE_TERM = 1.0, 0.25
"""What a guess leaves unexplained is mostly noise. Tuned on the stance table."""
GRAPH_LABELS = 300
"""Those by which the graph is judged."""
# Past so many labels or classes, the graph costs more time than it saves answers. Tuned.
FLOW_LABELS = 3_000
FLOW_CLASSES = 30
GRAPH_SLACK = 0.05
"""How much worse than plain distance the graph may explain the labels, and still be used. Tuned."""
FLOW_TRUSTED_LABELS = 200
"""With more, the other members catch up, and it has less to add. Tuned."""
LINKS = 3
"""A row outside the graph is a blend of so many inside it. More would blur narrow gaps."""
BLOCK_ROWS = 256
"""Blocks that fit in the processor's cache are several times faster."""


@dataclass(frozen=True)
class DistanceKernel:
    """`shape` of the distance to each of `points`, after a linear map of the columns."""

    columns: Columns
    stretch: Floats
    shape: Callable[[Floats, Floats], Floats]
    points: Floats

    def __call__(self, features: Features) -> Floats:
        return self.shape(np.dot(features.dense[:, self.columns], self.stretch), self.points)


@dataclass(frozen=True)
class GraphKernel:
    """It picks the graph's nearest row."""

    graph: Graph

    def __call__(self, features: Features) -> Floats:
        return self.graph.links(features.dense, 1)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class KernelMember:
    """scores(x) = kernel(x) @ weights."""

    kernel: Callable[[Features], Floats]
    weights: Floats

    def __call__(self, features: Features) -> Floats:
        blocks = (features[at : at + BLOCK_ROWS] for at in range(0, len(features), BLOCK_ROWS))
        return np.vstack([self.kernel(block) @ self.weights for block in blocks])


def direction_kernel(training: TrainingSet) -> Member:
    return _ridge(training.head(MOST_ROWS), training.metric / 2, RIDGE)


def guess_corrections(training: TrainingSet) -> Member | None:
    """Where the guesses err: the kernel's part of a ridge that also has linear terms for them."""
    if training.guesses is None or training.guesses.trust.max() < LEAST_TRUST:
        return None
    head = training.head(MOST_ROWS)
    cues = training.guesses.cues(head.rows)
    linear = cues.given @ cues.given.T + CONFIDENCE_TERM * cues.confidence @ cues.confidence.T
    width = head.points.shape[1]
    stretch = np.eye(width, dtype=np.float32) / spread(head.view(head.unlabeled.features))
    return _ridge(head, stretch, CORRECTION_RIDGE, linear.toarray() + 1)


def _ridge(head: TrainingSet, stretch: Floats, ridge: float, beside: Floats | float = 0) -> Member:
    """On centred one-hot labels: (K + ridge I)⁻¹ Y, scaled to log odds.

    `beside` is the kernel of terms that it is fitted with, and that its scores leave out.
    """
    points = head.points @ stretch
    # In single precision, rounding can outweigh the ridge and make the fit fail.
    exact = points.astype(np.float64)
    gram = laplace(exact, exact)
    gram += beside
    gram[np.diag_indices_from(gram)] += ridge
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    weights = cho_solve(factor, head.one_hot - 1 / len(head.classes), check_finite=False)
    weights *= 2 + 1.5 * np.log(len(head.classes))
    kernel = DistanceKernel(head.columns, stretch, laplace, points)
    return KernelMember(kernel, weights.astype(np.float32))


def label_flow(training: TrainingSet) -> Member | None:
    """Spreads labels along the table's clusters, if those explain them as well as distance."""
    if len(training) > FLOW_LABELS or len(training.classes) > FLOW_CLASSES:
        return None
    graph = training.unlabeled.fine_graph if _follow_clusters(training.head(GRAPH_LABELS)) else None
    if graph is None:
        return None
    reached = graph.flow(graph.links(training.features.dense, 1).T @ training.one_hot) + 1e-5
    trust = float(np.clip(FLOW_TRUSTED_LABELS / len(training), 0.4, 1))
    scores = trust * np.log(reached / reached.sum(axis=1, keepdims=True) + 0.02)
    return KernelMember(GraphKernel(graph), scores)


def _follow_clusters(training: TrainingSet) -> bool:
    scaled = training.features.dense * (3 / spread(training.features.dense))
    links = training.unlabeled.graph.links(training.features.dense, LINKS)
    noise = GRAPH_NOISE * np.eye(len(training))
    by_graph, by_distance = (
        negative_log_evidence(gram + noise, training.contrasts)
        for gram in (links @ (links @ training.unlabeled.closeness).T, matern(scaled, scaled))
    )
    return by_graph <= by_distance + GRAPH_SLACK
