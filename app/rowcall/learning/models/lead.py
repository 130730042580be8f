"""The lead model: TabPFN where it can run, else the ensemble, and always the reason."""

import logging
import threading
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from rowcall.learning.arrays import Floats
from rowcall.learning.features.table import Features
from rowcall.learning.models.ensemble import Ensemble
from rowcall.learning.models.model import Scorer
from rowcall.learning.models.tabpfn_weights import TabPfnUnavailable, find_weights
from rowcall.learning.models.training import Classifier, Examples, class_probabilities
from rowcall.learning.task import Task

TABPFN = "TabPFN"
ENSEMBLE = "scikit-learn ensemble"

MOST_CLASSES = 10
MOST_FEATURES = 500
EMBEDDING_BLOCK = 250

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Device:
    name: str
    estimators: int
    context_rows: int
    sample_rows: int
    """How many rows TabPFN has time to predict in a round."""
    context_cells: int
    """Time grows with rows times features. A sample gets half as many cells."""
    map_cells: int
    """Rows times features that it has time to embed for a map."""

    def for_width(self, features: int) -> Device:
        rows = self.context_cells // features
        return replace(
            self,
            context_rows=min(self.context_rows, rows),
            sample_rows=min(self.sample_rows, rows // 2),
        )


CPU = Device(
    "CPU", estimators=1, context_rows=1_000, sample_rows=500, context_cells=8_000, map_cells=24_000
)
GPU = Device(
    "GPU",
    estimators=8,
    context_rows=10_000,
    sample_rows=50_000,
    context_cells=1_000_000,
    map_cells=1_000_000,
)


@dataclass(frozen=True)
class Lead:
    name: str
    reason: str
    scorer: Scorer
    sample_rows: int | None = None
    """The most rows that it should be given, if it is too slow for all."""


class Leads:
    """The leads for one set of examples, each fitted when first needed."""

    def __init__(self, task: Task, examples: Examples, answered: int, temperature: float) -> None:
        self.examples = examples
        self._task = task
        self._answered = answered
        self._temperature = temperature

    @cached_property
    def for_sample(self) -> Lead:
        """The lead of an iteration."""
        try:
            return self._tabpfn(*_setup(self.examples, self._answered))
        except TabPfnUnavailable as reason:
            return Lead(ENSEMBLE, str(reason), self._ensemble)

    @cached_property
    def for_table(self) -> Lead:
        """The lead that predicts every row."""
        try:
            _, device = _setup(self.examples, self._answered)
        except TabPfnUnavailable as reason:
            return Lead(ENSEMBLE, str(reason), self._ensemble)
        if len(self._task.pool) <= device.sample_rows:
            return self.for_sample
        too_slow = f"TabPFN is too slow on a {device.name} to predict a table of this size."
        return Lead(ENSEMBLE, too_slow, self._ensemble)

    @cached_property
    def _ensemble(self) -> Ensemble:
        return Ensemble(self._task, self.examples, self._temperature)

    def _tabpfn(self, weights: Path, device: Device) -> Lead:
        try:
            scorer = TabPfnScorer(self._task, self.examples[: device.context_rows], weights, device)
        except Exception as error:
            raise _failure(error) from error
        reason = f"It runs {weights.name} on the {device.name}. Built with PriorLabs-TabPFN."
        return Lead(TABPFN, reason, scorer, device.sample_rows)


def tabpfn_embeddings(task: Task, examples: Examples, features: Features) -> Floats:
    """TabPFN's embedding of each row, given as many of the first examples as a lead would take.

    It builds a network of its own, so no round waits for it.
    """
    weights, device = _setup(examples, answered=0)
    try:
        model = _fitted_model(examples[: device.context_rows], weights, device, task.seed)
        blocks = np.array_split(features.dense, 1 + len(features) // EMBEDDING_BLOCK)
        return np.concatenate([_embed(model, block) for block in blocks])
    except Exception as error:
        raise _failure(error) from error


def most_embedded_rows(examples: Examples) -> int:
    _, device = _setup(examples, answered=0)
    return device.map_cells // int(examples.points.shape[1])


def check_tabpfn() -> str:
    """Load the weights and predict with them. Returns the device's name."""
    examples = Examples(np.random.default_rng(0).normal(size=(10, 3)), np.arange(10) % 2)
    weights, device = _setup(examples, len(examples))
    try:
        _fitted_model(examples, weights, device, seed=0)
    except Exception as error:
        raise _failure(error) from error
    return device.name


def _embed(model: Classifier, points: Floats) -> Floats:
    # The library drops the rows' axis when there is one row.
    by_estimator = model.get_embeddings(points).reshape(model.n_estimators, len(points), -1)
    return _finite(by_estimator.mean(axis=0, dtype=np.float32))


def _setup(examples: Examples, answered: int) -> tuple[Path, Device]:
    weights = find_weights()
    _require_at_most(MOST_CLASSES, examples.class_count, "classes")
    width = examples.points.shape[1]
    _require_at_most(MOST_FEATURES, width, "features")
    if examples.class_count < 2 or not np.ptp(examples.points, axis=0).any():
        raise TabPfnUnavailable("TabPFN needs labeled rows that differ, of two classes.")
    device = _device().for_width(width)
    labels = f"labels on a {device.name} with {width:,} features"
    _require_at_most(device.context_rows, answered, labels)
    return weights, device


def _require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise TabPfnUnavailable(f"TabPFN takes at most {limit:,} {what}, and there are {count:,}.")


def _failure(error: Exception) -> TabPfnUnavailable:
    logger.warning("TabPFN could not run", exc_info=error)
    return TabPfnUnavailable(
        f"TabPFN could not run ({type(error).__name__}). Its checkpoint or its installation "
        "may be damaged; the log has the details."
    )


def _device() -> Device:
    try:
        import torch
    except (ImportError, OSError) as error:
        raise _failure(error) from error
    return GPU if torch.cuda.is_available() else CPU


class TabPfnScorer:
    def __init__(self, task: Task, context: Examples, weights: Path, device: Device) -> None:
        self._model = _fitted_model(context, weights, device, task.seed)
        self._class_count = task.class_count
        # Each classifier has a network of its own, but may be called from several threads.
        self._lock = threading.Lock()

    def __call__(self, features: Features) -> Floats:
        with self._lock:
            return class_probabilities(self._model, features.dense, self._class_count)


def _fitted_model(context: Examples, weights: Path, device: Device, seed: int) -> Classifier:
    import torch
    from tabpfn import TabPFNClassifier

    model = TabPFNClassifier(
        model_path=weights,
        device="cuda" if device.name == GPU.name else "cpu",
        n_estimators=device.estimators,
        fit_mode="fit_with_cache",
        inference_precision=torch.float32,
        # The limits are checked above, where passing one gives a reason instead of a warning.
        ignore_pretraining_limits=True,
        random_state=seed,
    )
    model.fit(context.points, context.labels)
    _finite(model.predict_proba(context.points[:1]))
    return model


def _finite(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise FloatingPointError("The checkpoint gives values that are not numbers")
    return values
