"""The models that may join the lead in voting."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from rowcall.domain.classes import MAX_CLASSES
from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.methods.autoasl.autogluon import AutoGluon, has_autogluon
from rowcall.learning.models.training import Classifier, Examples, fitted

KERNEL_COLUMNS = 64

logger = logging.getLogger(__name__)


class CandidateFailed(Exception):
    """The message says why, in the user's words."""


@dataclass(frozen=True)
class Candidate:
    name: str
    build: Callable[[Examples, int], Classifier]
    """From the examples that it will be fitted on, and a seed."""
    most_rows: int = 2_000
    most_classes: int = MAX_CLASSES
    advice: str = "The log has the details."

    def vote(self, examples: Examples, points: Floats, seed: int) -> Ints:
        """Fit on the examples, and name a class for each point."""
        head = examples[: self.most_rows]
        try:
            return np.asarray(fitted(self.build(head, seed), head).predict(points), dtype=np.int64)
        except Exception as error:
            # AdaBoost does so on labels that no stump predicts better than chance.
            logger.warning("%s could not run", self.name, exc_info=error)
            raise CandidateFailed(
                f"{self.name} failed ({type(error).__name__}) and does not vote. {self.advice}"
            ) from error


def _narrowed(model: Classifier, examples: Examples, seed: int) -> Classifier:
    """A kernel's cost grows with the columns, so a wide table is projected first."""
    if examples.points.shape[1] <= 2 * KERNEL_COLUMNS:
        return model
    projection = PCA(
        min(KERNEL_COLUMNS, len(examples)),
        svd_solver="randomized",
        iterated_power=1,
        random_state=seed,
    )
    return make_pipeline(projection, model)


def _gaussian_process(examples: Examples, seed: int) -> Classifier:
    # The width follows the rows' spread. Optimising it would cost dozens of fits.
    width = float(np.sqrt(examples.points.var(axis=0).sum())) or 1.0
    model = GaussianProcessClassifier(ConstantKernel(16.0) * RBF(width), optimizer=None)
    return _narrowed(model, examples, seed)


def _linear_svm(examples: Examples, seed: int) -> Classifier:
    return _narrowed(SVC(kernel="linear", C=0.3, max_iter=20_000), examples, seed)


def _rbf_svm(examples: Examples, seed: int) -> Classifier:
    return _narrowed(SVC(C=10), examples, seed)


def _neighbours(examples: Examples, seed: int) -> Classifier:
    return KNeighborsClassifier(min(5, len(examples)), weights="distance", algorithm="brute")


def _adaboost(examples: Examples, seed: int) -> Classifier:
    # A stump names two classes at most, so more classes need deeper trees.
    depth = int(np.ceil(np.log2(max(2, examples.class_count))))
    tree = DecisionTreeClassifier(max_depth=depth, max_features=min(12, examples.points.shape[1]))
    return AdaBoostClassifier(tree, n_estimators=20, random_state=seed)


CANDIDATES = (
    Candidate("Logistic regression", lambda *_: LogisticRegression(max_iter=40, tol=1e-3)),
    Candidate(
        "Random forest", lambda _, seed: RandomForestClassifier(24, random_state=seed), 1_000
    ),
    Candidate("k-nearest neighbours", _neighbours),
    Candidate("Linear SVM", _linear_svm, most_rows=600),
    Candidate("RBF SVM", _rbf_svm, most_rows=600),
    Candidate("Gaussian process", _gaussian_process, most_rows=150, most_classes=12),
    Candidate("Decision tree", lambda _, seed: DecisionTreeClassifier(random_state=seed), 1_000),
    Candidate("AdaBoost", _adaboost, most_rows=1_000),
    Candidate("Gaussian naive Bayes", lambda *_: GaussianNB(var_smoothing=1e-2)),
)


def all_candidates(autogluon_seconds: float) -> tuple[Candidate, ...]:
    """With AutoGluon, if it is installed and has time."""
    if not autogluon_seconds or not has_autogluon():
        return CANDIDATES
    autogluon = Candidate(
        "AutoGluon",
        lambda _, seed: AutoGluon(autogluon_seconds, seed),
        600,
        most_classes=12,
        advice="It may need more autogluon_seconds; the log has the details.",
    )
    return (*CANDIDATES, autogluon)
