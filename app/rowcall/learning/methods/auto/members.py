"""The members that are trees or linear. Each returns None where it has nothing to add."""

from typing import Any
from warnings import catch_warnings

import numpy as np
from lightgbm import Dataset, train
from scipy.linalg import cholesky
from scipy.special import softmax
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.tree import ExtraTreeClassifier

from rowcall.learning.lead import TABPFN, Leads
from rowcall.learning.method import Floats, Ints
from rowcall.learning.methods.auto.distances import gaussian, spread
from rowcall.learning.methods.auto.lessons import Lessons, Member
from rowcall.learning.pool import Features
from rowcall.learning.tabpfn_weights import TabPfnUnavailable
from rowcall.learning.training import Examples, fitted

TREES = 60
MOST_DIRECTIONS = 10
LEAF_CELLS = 100_000
LINEAR_CELLS = 400_000
CURVED_CLASSES = 12
CURVED_LABELS = 800
CURVE_WIDTH = 2.8
LANDMARKS = 200
BOOSTING_LABELS = 40
BOOSTING_CLASSES = 12


def oblique_trees(lessons: Lessons) -> Member:
    """Extra trees that may also split along the table's axes and the directions that tell."""
    class_count, axes = len(lessons.classes), lessons.survey.axes
    telling = lessons.metric[:, -min(class_count + 1, MOST_DIRECTIONS) :]

    def widened(features: Features) -> Floats:
        points = lessons.view(features)
        return np.hstack([points, features.dense @ axes, points @ telling])

    # Every node holds a value for each class, so full trees of many classes fill the memory.
    head = lessons.head(LEAF_CELLS // class_count)
    points = widened(head.features)
    trees = _grown(points, head.labels, lessons.survey.task.seed)

    def scores(features: Features) -> Floats:
        points = widened(features)
        votes = sum(shares.take(tree.apply(points), axis=0) for tree, shares in trees)
        return np.asarray(np.log(votes / len(trees) + 0.04 / class_count))

    return scores


def _grown(points: Floats, labels: Ints, seed: int) -> list[tuple[Any, Floats]]:
    """Each tree, and its nodes' class shares. The library's forest spends longer on its checks."""
    tried = max(1, round(min(0.3 * points.shape[1], 2 * points.shape[1] ** 0.5)))
    model = ExtraTreeClassifier(
        max_features=tried, random_state=np.random.RandomState(seed % 2**32)
    )
    by_column = np.asfortranarray(points)
    with config_context(skip_parameter_validation=True), catch_warnings(action="ignore"):
        trees = [model.fit(by_column, labels, check_input=False).tree_ for _ in range(TREES)]
    return [(tree, tree.value[:, 0].astype(np.float32)) for tree in trees]


def logistic_regression(lessons: Lessons) -> Member:
    lessons = lessons.head(LINEAR_CELLS // len(lessons.classes))
    model = LogisticRegression(C=3, max_iter=60, tol=1e-3)
    model = fitted(model, Examples(lessons.points, lessons.labels))
    return lambda features: np.log(model.predict_proba(lessons.view(features)) + 1e-4)


def curved_regression(lessons: Lessons) -> Member | None:
    """Logistic regression on a wide kernel: few answers place a boundary that bends gently."""
    if len(lessons) > CURVED_LABELS or len(lessons.classes) > CURVED_CLASSES:
        return None
    plain = np.eye(len(lessons.metric)) / spread(lessons.view(lessons.survey.sample))
    stretch = (np.hstack([plain, lessons.metric]) / CURVE_WIDTH).astype(np.float32)
    points = (lessons.points @ stretch).astype(np.float64)
    likeness = gaussian(points, points[:LANDMARKS])
    gram = likeness[:LANDMARKS]
    whitening = np.linalg.inv(cholesky(gram + 1e-4 * np.eye(len(gram))))
    centre = likeness.mean(axis=0)
    slopes, levels = _log_odds((likeness - centre) @ whitening, lessons.labels)
    weights = whitening @ slopes
    landmarks, levels = points[:LANDMARKS].astype(np.float32), levels - centre @ weights

    def scores(features: Features) -> Floats:
        odds = gaussian(lessons.view(features) @ stretch, landmarks) @ weights + levels
        # The floor keeps it from being sure of rows far from any answer.
        return np.asarray(np.log(softmax(odds, axis=1) + 0.03))

    return scores


def _log_odds(points: Floats, labels: Ints) -> tuple[Floats, Floats]:
    """The slopes and intercepts of a lightly held logistic regression, for each class."""
    is_binary = labels.max() == 1
    solver, steps = ("newton-cholesky", 8) if is_binary else ("lbfgs", 60)
    with catch_warnings(action="ignore"):
        model = LogisticRegression(C=300, solver=solver, max_iter=steps).fit(points, labels)
    halves = np.array([-0.5, 0.5]) if is_binary else 1
    return model.coef_.T * halves, model.intercept_ * halves


def boosted_trees(lessons: Lessons) -> Member | None:
    class_count = len(lessons.classes)
    if len(lessons) < BOOSTING_LABELS or class_count > BOOSTING_CLASSES:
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
        "seed": lessons.survey.task.seed % 2**31,
        "verbose": -1,
    } | goal
    rounds = 100 if class_count == 2 else min(60, 300 // class_count)
    booster = train(settings, Dataset(lessons.points, lessons.labels), rounds)

    def scores(features: Features) -> Floats:
        raw = np.asarray(booster.predict(lessons.view(features), raw_score=True, num_threads=1))
        return raw if class_count > 2 else np.column_stack([-raw, raw]) / 2

    return scores


def tabpfn(lessons: Lessons) -> Member:
    """It takes part only where it has time to predict the whole table."""
    task = lessons.survey.task
    examples = Examples(lessons.features.dense, lessons.classes[lessons.labels])
    lead = Leads(task, examples, len(lessons), temperature=1.0).for_table
    if lead.name != TABPFN:
        raise TabPfnUnavailable(lead.reason)
    return lambda features: np.log(lead.scorer(features)[:, lessons.classes] + 1e-4)
