"""Kernel ridge members: closed-form fits that label a row like the answered rows near it."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from sklearn.utils.extmath import safe_sparse_dot

from rowcall.learning.method import Floats
from rowcall.learning.methods.auto.distances import laplace, matern, spread
from rowcall.learning.methods.auto.lessons import Lessons, Member
from rowcall.learning.methods.auto.metrics import misfit
from rowcall.learning.methods.auto.survey import GRAPH_NOISE
from rowcall.learning.pool import Features

MOST_ROWS = 2_000
MOST_TEXT_ROWS = 3_000
GRAPH_LABELS = 300
GRAPH_SLACK = 0.05
FLOW_LABELS = 3_000
FLOW_TRUSTED_LABELS = 200
"""With more, the other members catch up, and it has less to add."""
FLOW_CLASSES = 30
LINKS = 3
BLOCK_ROWS = 256
"""Blocks that fit in the processor's cache are several times faster."""


def plain_kernel(lessons: Lessons) -> Member:
    scale = np.float32(3 / spread(lessons.features.dense))
    return _in_space(lessons, lambda features: features.dense * scale, matern, 0.03)


def direction_kernel(lessons: Lessons) -> Member:
    stretch = lessons.metric / 2
    return _in_space(lessons, lambda features: lessons.view(features) @ stretch, laplace, 0.02)


def text_kernel(lessons: Lessons) -> Member | None:
    """On the texts' full vectors, of which the other members see only a summary."""
    if not lessons.features.texts:
        return None
    lessons = lessons.head(MOST_TEXT_ROWS)
    known = [block.T for block in lessons.features.texts]

    def kernel(features: Features) -> Floats:
        pairs = zip(features.texts, known, strict=True)
        cosines = sum(safe_sparse_dot(*pair, dense_output=True) for pair in pairs) / len(known)
        return np.asarray(np.exp(2 * (cosines - 1)))

    weights = _solved(kernel(lessons.features), 0.2, lessons)
    return _in_blocks(lambda features: kernel(features) @ weights)


def graph_kernel(lessons: Lessons) -> Member | None:
    """Spreads few labels along the table's clusters, if that explains them better than distance."""
    if len(lessons) > GRAPH_LABELS or not _follow_clusters(lessons):
        return None
    graph = lessons.survey.graph
    reach, gram = _graph_kernels(lessons)
    sample_scores = reach @ _solved(gram, GRAPH_NOISE, lessons)
    return _in_blocks(lambda features: graph.links(features.dense, LINKS) @ sample_scores)


def label_flow(lessons: Lessons) -> Member | None:
    """The same through a graph of many more rows, which shows narrower gaps between clusters."""
    if len(lessons) > FLOW_LABELS or len(lessons.classes) > FLOW_CLASSES:
        return None
    graph = lessons.survey.fine_graph if _follow_clusters(lessons.head(GRAPH_LABELS)) else None
    if graph is None:
        return None
    reached = graph.flow(graph.links(lessons.features.dense, 1).T @ lessons.one_hot) + 1e-5
    trust = float(np.clip(FLOW_TRUSTED_LABELS / len(lessons), 0.4, 1))
    scores = trust * np.log(reached / reached.sum(axis=1, keepdims=True) + 0.02)
    return lambda features: graph.links(features.dense, 1) @ scores


def _graph_kernels(lessons: Lessons) -> tuple[Floats, Floats]:
    """The closeness of the answered rows to the sample's rows, and to each other."""
    links = lessons.survey.graph.links(lessons.features.dense, LINKS)
    reach = (links @ lessons.survey.closeness).T
    return reach, links @ reach


def _follow_clusters(lessons: Lessons) -> bool:
    scaled = lessons.features.dense * (3 / spread(lessons.features.dense))
    noise = GRAPH_NOISE * np.eye(len(lessons))
    grams = _graph_kernels(lessons)[1], matern(scaled, scaled)
    by_graph, by_distance = (misfit(gram + noise, lessons.contrasts) for gram in grams)
    return by_graph <= by_distance + GRAPH_SLACK


def _in_space(
    lessons: Lessons,
    place: Callable[[Features], Floats],
    kernel: Callable[[Floats, Floats], Floats],
    ridge: float,
) -> Member:
    lessons = lessons.head(MOST_ROWS)
    known = place(lessons.features)
    # In single precision, rounding can outweigh the ridge and make the fit fail.
    exact = known.astype(np.float64)
    weights = _solved(kernel(exact, exact), ridge, lessons)
    return _in_blocks(lambda features: kernel(place(features), known) @ weights)


def _solved(gram: Floats, ridge: float, lessons: Lessons) -> Floats:
    gram = gram.astype(np.float64, copy=False)
    gram[np.diag_indices_from(gram)] += ridge
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    targets = lessons.one_hot - 1 / len(lessons.classes)
    log_odds = 2 + 1.5 * np.log(len(lessons.classes))
    return np.asarray(log_odds * cho_solve(factor, targets, check_finite=False), dtype=np.float32)


def _in_blocks(member: Member) -> Member:
    return lambda features: np.vstack(
        [member(features[at : at + BLOCK_ROWS]) for at in range(0, len(features), BLOCK_ROWS)]
    )
