"""The members that are trees or linear. Each returns None where it has nothing to add."""

from dataclasses import dataclass, field, replace
from typing import Any
from warnings import catch_warnings

import numpy as np
from lightgbm import Booster, Dataset, train
from scipy.linalg import cholesky
from scipy.special import softmax
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.tree import ExtraTreeClassifier

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.features.table import Features
from rowcall.learning.methods.auto.distances import gaussian, spread
from rowcall.learning.methods.auto.kernels import DistanceKernel
from rowcall.learning.methods.auto.training_set import Columns, Member, TrainingSet
from rowcall.learning.models.lead import TABPFN, Leads
from rowcall.learning.models.model import Scorer
from rowcall.learning.models.tabpfn_weights import TabPfnUnavailable
from rowcall.learning.models.training import Examples

TREES = 60
"""More take time in proportion, and only smooth the votes."""
MOST_DIRECTIONS = 10
"""The learned directions that a tree may split along. The later ones are weak. Tuned."""
LEAF_CELLS = 100_000
"""Labels times classes: each node holds a value for each class, so full trees fill the memory."""
# The curved regression and boosting fit a model for each class, which is slow with many.
CURVED_CLASSES = BOOSTING_CLASSES = 12
CURVED_LABELS = 800
"""With more labels, members that can bend sharply do better. Tuned."""
CURVE_WIDTH = 2.8
"""In units of the rows' spread. Wider is straighter. Tuned."""
LANDMARKS = 200
"""The rows that stand for the whole kernel (Nyström's method). Time grows with their square."""
BOOSTING_LABELS = 40
"""Fewer cannot fill its ten leaves."""


@dataclass(frozen=True)
class ObliqueTrees:
    """Extra trees that may also split along principal axes and learned directions."""

    columns: Columns
    axes: Floats
    directions: Floats
    trees: list[tuple[Any, Floats]] = field(default_factory=list)

    def widened(self, features: Features) -> Floats:
        points = features.dense[:, self.columns]
        return np.hstack([points, features.dense @ self.axes, points @ self.directions])

    def __call__(self, features: Features) -> Floats:
        points = self.widened(features)
        votes = np.asarray(sum(shares.take(tree.apply(points), 0) for tree, shares in self.trees))
        return np.asarray(np.log(votes / len(self.trees) + 0.04 / votes.shape[1]))


def oblique_trees(training: TrainingSet) -> Member:
    class_count = len(training.classes)
    directions = training.metric[:, -min(class_count + 1, MOST_DIRECTIONS) :]
    forest = ObliqueTrees(training.columns, training.unlabeled.axes, directions)
    head, seed = training.head(LEAF_CELLS // class_count), training.unlabeled.task.seed
    return replace(forest, trees=extra_trees(forest.widened(head.features), head.labels, seed))


def extra_trees(
    points: Floats, labels: Ints, seed: int, count: int = TREES
) -> list[tuple[Any, Floats]]:
    """Each tree, and its nodes' class shares. The library's forest spends longer on its checks."""
    tried = max(1, round(min(0.3 * points.shape[1], 2 * points.shape[1] ** 0.5)))
    model = ExtraTreeClassifier(
        max_features=tried, random_state=np.random.RandomState(seed % 2**32)
    )
    by_column = np.asfortranarray(points)
    with config_context(skip_parameter_validation=True), catch_warnings(action="ignore"):
        trees = [model.fit(by_column, labels, check_input=False).tree_ for _ in range(count)]
    return [(tree, tree.value[:, 0].astype(np.float32)) for tree in trees]


@dataclass(frozen=True)
class CurvedRegression:
    kernel: DistanceKernel
    weights: Floats
    intercepts: Floats

    def __call__(self, features: Features) -> Floats:
        odds = self.kernel(features) @ self.weights + self.intercepts
        # The floor keeps it from being sure of rows far from any label.
        return np.asarray(np.log(softmax(odds, axis=1) + 0.03))


def curved_regression(training: TrainingSet) -> Member | None:
    """Logistic regression on a wide kernel: few answers place a boundary that bends gently."""
    if len(training) > CURVED_LABELS or len(training.classes) > CURVED_CLASSES:
        return None
    plain = np.eye(len(training.metric)) / spread(training.view(training.unlabeled.features))
    stretch = (np.hstack([plain, training.metric]) / CURVE_WIDTH).astype(np.float32)
    points = (training.points @ stretch).astype(np.float64)
    likeness = gaussian(points, points[:LANDMARKS])
    gram = likeness[:LANDMARKS]
    whitening = np.linalg.inv(cholesky(gram + 1e-4 * np.eye(len(gram))))
    centre = likeness.mean(axis=0)
    slopes, levels = _log_odds((likeness - centre) @ whitening, training.labels)
    weights = whitening @ slopes
    kernel = DistanceKernel(
        training.columns, stretch, gaussian, points[:LANDMARKS].astype(np.float32)
    )
    return CurvedRegression(kernel, weights, levels - centre @ weights)


def _log_odds(points: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """The slopes and intercepts of a lightly held logistic regression, for each class."""
    is_binary = labels.max() == 1
    solver, steps = ("newton-cholesky", 8) if is_binary else ("lbfgs", 60)
    with catch_warnings(action="ignore"):
        model = LogisticRegression(C=300, solver=solver, max_iter=steps).fit(points, labels)
    halves = np.array([-0.5, 0.5]) if is_binary else 1
    return model.coef_.T * halves, model.intercept_ * halves


@dataclass(frozen=True)
class BoostedTrees:
    columns: Columns
    booster: Booster

    def __call__(self, features: Features) -> Floats:
        points = features.dense[:, self.columns]
        raw = np.asarray(self.booster.predict(points, raw_score=True, num_threads=1))
        return raw if raw.ndim == 2 else np.column_stack([-raw, raw]) / 2


def boosted_trees(training: TrainingSet) -> Member | None:
    class_count = len(training.classes)
    if len(training) < BOOSTING_LABELS or class_count > BOOSTING_CLASSES:
        return None
    goal = {"objective": "multiclass", "num_class": class_count} if class_count > 2 else {}
    settings = {
        "objective": "binary",
        "learning_rate": 0.15,
        "num_leaves": 10,
        "min_data_in_leaf": 3,
        "min_data_in_bin": 1,
        "lambda_l2": 1.0,
        "feature_fraction_bynode": 0.5,
        "max_bin": 127,
        "feature_pre_filter": False,
        "num_threads": 1,
        "force_col_wise": True,
        "seed": training.unlabeled.task.seed % 2**31,
        "verbose": -1,
    } | goal
    rounds = 100 if class_count == 2 else min(60, 300 // class_count)
    booster = train(settings, Dataset(training.points, training.labels), rounds)
    return BoostedTrees(training.columns, booster)


@dataclass(frozen=True)
class LogProbabilities:
    scorer: Scorer
    classes: Ints

    def __call__(self, features: Features) -> Floats:
        return np.asarray(np.log(self.scorer(features)[:, self.classes] + 1e-4))


def tabpfn(training: TrainingSet) -> Member:
    """It takes part only where it has time to predict the whole table."""
    task = training.unlabeled.task
    examples = Examples(training.features.dense, training.classes[training.labels])
    lead = Leads(task, examples, len(training), temperature=1.0).for_table
    if lead.name != TABPFN:
        raise TabPfnUnavailable(lead.reason)
    return LogProbabilities(lead.scorer, training.classes)
