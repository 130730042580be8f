"""The calibrated scikit-learn ensemble, which leads wherever TabPFN cannot."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from rowcall.learning.arrays import Floats
from rowcall.learning.features.table import Features
from rowcall.learning.models.training import Examples, class_probabilities, fitted, folds
from rowcall.learning.task import Task

TREES = 48
FOREST_WEIGHT = 0.7
LEAF_CELLS = 50_000
TEMPERATURES = (0.25, 4.0)


class Ensemble:
    """Extra trees and logistic regression, averaged and scaled by a temperature. A scorer."""

    def __init__(
        self, task: Task, examples: Examples, temperature: float = 1.0, trees: int = TREES
    ) -> None:
        self._class_count = task.class_count
        self._example_count = len(examples)
        self._temperature = temperature
        # Every node holds a value for each class, so full trees of many classes fill the memory.
        most_leaves = max(2, LEAF_CELLS // examples.class_count)
        forest = ExtraTreesClassifier(
            trees,
            max_leaf_nodes=most_leaves if most_leaves < len(examples) else None,
            random_state=task.seed,
        )
        self._forest = fitted(forest, examples)
        self._linear = fitted(LogisticRegression(max_iter=40, tol=1e-3), examples)

    def __call__(self, features: Features) -> Floats:
        return np.asarray(softmax(self.logits(features.dense) / self._temperature, axis=1))

    def logits(self, points: Floats) -> Floats:
        forest = class_probabilities(self._forest, points, self._class_count)
        linear = class_probabilities(self._linear, points, self._class_count)
        mean = FOREST_WEIGHT * forest + (1 - FOREST_WEIGHT) * linear
        # One imagined example, shared by all classes, keeps a class without examples possible.
        return np.asarray(np.log(mean + 1 / (self._class_count * self._example_count)))


def calibrated_temperature(task: Task, examples: Examples) -> float:
    """The temperature at which the ensemble best predicts examples that it has not seen."""
    logits = np.empty((len(examples), task.class_count))
    for held_out in folds(examples.labels):
        ensemble = Ensemble(task, examples[~held_out], trees=TREES // 3)
        logits[held_out] = ensemble.logits(examples.points[held_out])

    def loss(temperature: float) -> float:
        scaled = log_softmax(logits / temperature, axis=1)
        surprise = -scaled[np.arange(len(examples)), examples.labels].sum()
        # The second term holds the temperature near 1 while there are few examples.
        return float(surprise + np.log(temperature) ** 2)

    return float(minimize_scalar(loss, bounds=TEMPERATURES).x)
