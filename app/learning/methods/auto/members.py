"""The members that are trees or linear. Each returns None where it has nothing to add."""

import numpy as np
from lightgbm import Dataset, train
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from app.learning.method import Floats
from app.learning.methods.auto.lessons import Lessons, Member
from app.learning.pool import Features
from app.learning.training import Examples, fitted

TREES = 60
LEAF_CELLS = 100_000
BOOSTING_LABELS = 40
BOOSTING_CLASSES = 12


def extra_trees(lessons: Lessons) -> Member:
    class_count, width = len(lessons.classes), lessons.points.shape[1]
    # Every node holds a value for each class, so full trees of many classes fill the memory.
    lessons = lessons.head(LEAF_CELLS // class_count)
    forest = ExtraTreesClassifier(
        TREES,
        max_features=max(1, round(min(0.4 * width, 2 * width**0.5))),
        random_state=lessons.seed,
    )
    forest = fitted(forest, Examples(lessons.points, lessons.labels))
    return lambda features: np.log(forest.predict_proba(features.dense) + 0.04 / class_count)


def logistic_regression(lessons: Lessons) -> Member:
    model = LogisticRegression(C=3, max_iter=60, tol=1e-3)
    model = fitted(model, Examples(lessons.points, lessons.labels))
    return lambda features: np.log(model.predict_proba(features.dense) + 1e-4)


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
        "seed": lessons.seed % 2**31,
        "verbose": -1,
    } | goal
    rounds = 100 if class_count == 2 else min(60, 300 // class_count)
    booster = train(settings, Dataset(lessons.points, lessons.labels), rounds)

    def scores(features: Features) -> Floats:
        raw = np.asarray(booster.predict(features.dense, raw_score=True, num_threads=1))
        return raw if class_count > 2 else np.column_stack([-raw, raw]) / 2

    return scores
