"""Members that label a row like the labeled rows near it, by kernel ridge or along a graph."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.utils.extmath import safe_sparse_dot

from rowcall.learning.arrays import Floats
from rowcall.learning.features.table import Features
from rowcall.learning.features.text import TextVectors
from rowcall.learning.methods.auto.distances import laplace, matern, spread
from rowcall.learning.methods.auto.graph import Graph
from rowcall.learning.methods.auto.metric_learning import negative_log_evidence
from rowcall.learning.methods.auto.training_set import Columns, Member, TrainingSet
from rowcall.learning.methods.auto.unlabeled import GRAPH_NOISE

# A fit takes time in the cube of its labels. Text gets more, since it has no other full view.
MOST_ROWS = 2_000
MOST_TEXT_ROWS = 3_000
# Past so many labels or classes, each graph costs more time than it saves answers. Tuned.
GRAPH_LABELS = 300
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
class CosineKernel:
    """exp(2 (cosine - 1)), which is a Gaussian kernel on vectors of length one."""

    texts: list[TextVectors]
    """Of each text column, with a column for each labeled row."""

    def __call__(self, features: Features) -> Floats:
        pairs = zip(features.texts, self.texts, strict=True)
        cosines = sum(safe_sparse_dot(*pair, dense_output=True) for pair in pairs) / len(self.texts)
        return np.asarray(np.exp(2 * (cosines - 1)))


@dataclass(frozen=True)
class GraphKernel:
    """A row's shares in the graph's nearest rows."""

    graph: Graph
    links: int

    def __call__(self, features: Features) -> Floats:
        return self.graph.links(features.dense, self.links)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class KernelMember:
    """scores(x) = kernel(x) @ weights."""

    kernel: Callable[[Features], Floats]
    weights: Floats

    def __call__(self, features: Features) -> Floats:
        blocks = (features[at : at + BLOCK_ROWS] for at in range(0, len(features), BLOCK_ROWS))
        return np.vstack([self.kernel(block) @ self.weights for block in blocks])


def plain_kernel(training: TrainingSet) -> Member:
    scale = np.array(3 / spread(training.features.dense), dtype=np.float32)
    return _kernel_ridge(training, slice(None), scale, matern, ridge=0.03)


def direction_kernel(training: TrainingSet) -> Member:
    return _kernel_ridge(training, training.columns, training.metric / 2, laplace, ridge=0.02)


def text_kernel(training: TrainingSet) -> Member | None:
    """On the texts' full vectors, of which the other members see only a summary."""
    if not training.features.texts:
        return None
    training = training.head(MOST_TEXT_ROWS)
    kernel = CosineKernel([block.T for block in training.features.texts])
    return KernelMember(kernel, _ridge_weights(kernel(training.features), 0.2, training))


def graph_kernel(training: TrainingSet) -> Member | None:
    """Spreads few labels along the table's clusters, if that explains them better than distance."""
    if len(training) > GRAPH_LABELS or not _follow_clusters(training):
        return None
    reach, gram = _graph_kernels(training)
    sample_scores = reach @ _ridge_weights(gram, GRAPH_NOISE, training)
    return KernelMember(GraphKernel(training.unlabeled.graph, LINKS), sample_scores)


def label_flow(training: TrainingSet) -> Member | None:
    """The same through a graph of many more rows, which shows narrower gaps between clusters."""
    if len(training) > FLOW_LABELS or len(training.classes) > FLOW_CLASSES:
        return None
    graph = training.unlabeled.fine_graph if _follow_clusters(training.head(GRAPH_LABELS)) else None
    if graph is None:
        return None
    reached = graph.flow(graph.links(training.features.dense, 1).T @ training.one_hot) + 1e-5
    trust = float(np.clip(FLOW_TRUSTED_LABELS / len(training), 0.4, 1))
    scores = trust * np.log(reached / reached.sum(axis=1, keepdims=True) + 0.02)
    return KernelMember(GraphKernel(graph, 1), scores)


def _graph_kernels(training: TrainingSet) -> tuple[Floats, Floats]:
    """The closeness of the labeled rows to the sample's rows, and to each other."""
    links = training.unlabeled.graph.links(training.features.dense, LINKS)
    reach = (links @ training.unlabeled.closeness).T
    return reach, links @ reach


def _follow_clusters(training: TrainingSet) -> bool:
    scaled = training.features.dense * (3 / spread(training.features.dense))
    noise = GRAPH_NOISE * np.eye(len(training))
    by_graph, by_distance = (
        negative_log_evidence(gram + noise, training.contrasts)
        for gram in (_graph_kernels(training)[1], matern(scaled, scaled))
    )
    return by_graph <= by_distance + GRAPH_SLACK


def _kernel_ridge(
    training: TrainingSet,
    columns: Columns,
    stretch: Floats,
    shape: Callable[[Floats, Floats], Floats],
    ridge: float,
) -> Member:
    training = training.head(MOST_ROWS)
    points = np.dot(training.features.dense[:, columns], stretch)
    # In single precision, rounding can outweigh the ridge and make the fit fail.
    exact = points.astype(np.float64)
    weights = _ridge_weights(shape(exact, exact), ridge, training)
    return KernelMember(DistanceKernel(columns, stretch, shape, points), weights)


def _ridge_weights(gram: Floats, ridge: float, training: TrainingSet) -> Floats:
    """Kernel ridge regression on centred one-hot labels: (K + ridge I)⁻¹ Y, scaled to log odds."""
    gram = gram.astype(np.float64, copy=False)
    gram[np.diag_indices_from(gram)] += ridge
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    targets = training.one_hot - 1 / len(training.classes)
    log_odds = 2 + 1.5 * np.log(len(training.classes))
    return np.asarray(log_odds * cho_solve(factor, targets, check_finite=False), dtype=np.float32)
