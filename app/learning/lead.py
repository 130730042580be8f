"""The lead model: TabPFN where it can run, else the ensemble, and always the reason."""

import logging
import threading
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from app.learning.ensemble import Ensemble
from app.learning.method import Floats, Scorer, Task
from app.learning.pool import Features
from app.learning.tabpfn_weights import TabPfnUnavailable, find_weights
from app.learning.training import Examples, class_probabilities

TABPFN = "TabPFN"
ENSEMBLE = "scikit-learn ensemble"

MOST_CLASSES = 10
MOST_FEATURES = 500

logger = logging.getLogger(__name__)
# The library shares one loaded network between classifiers, and scorers run in other threads.
_network_lock = threading.Lock()


@dataclass(frozen=True)
class Device:
    name: str
    estimators: int
    context_rows: int
    sample_rows: int
    """How many rows TabPFN has time to predict in a round."""


CPU = Device("CPU", estimators=1, context_rows=1_000, sample_rows=500)
GPU = Device("GPU", estimators=8, context_rows=10_000, sample_rows=50_000)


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
            return self._tabpfn(*self._tabpfn_setup())
        except TabPfnUnavailable as reason:
            return Lead(ENSEMBLE, str(reason), self._ensemble)

    @cached_property
    def for_table(self) -> Lead:
        """The lead that predicts every row."""
        try:
            _, device = self._tabpfn_setup()
        except TabPfnUnavailable as reason:
            return Lead(ENSEMBLE, str(reason), self._ensemble)
        if len(self._task.pool) <= device.sample_rows:
            return self.for_sample
        too_slow = f"TabPFN leads the iterations only: it is too slow here on a {device.name}."
        return Lead(ENSEMBLE, too_slow, self._ensemble)

    @cached_property
    def _ensemble(self) -> Ensemble:
        return Ensemble(self._task, self.examples, self._temperature)

    def _tabpfn_setup(self) -> tuple[Path, Device]:
        weights = find_weights()
        _require_at_most(MOST_CLASSES, self.examples.class_count, "classes")
        _require_at_most(MOST_FEATURES, self.examples.points.shape[1], "features")
        if self.examples.class_count < 2 or not np.ptp(self.examples.points, axis=0).any():
            raise TabPfnUnavailable("TabPFN needs labeled rows that differ, of two classes.")
        device = _device()
        _require_at_most(device.context_rows, self._answered, f"labels on a {device.name}")
        return weights, device

    def _tabpfn(self, weights: Path, device: Device) -> Lead:
        try:
            scorer = _fit_tabpfn(self._task, self.examples[: device.context_rows], weights, device)
        except Exception as error:
            raise _failure(error) from error
        reason = f"It runs {weights.name} on the {device.name}. Built with PriorLabs-TabPFN."
        return Lead(TABPFN, reason, scorer, device.sample_rows)


def _require_at_most(limit: int, count: int, what: str) -> None:
    if count > limit:
        raise TabPfnUnavailable(f"TabPFN takes at most {limit:,} {what}, and there are {count:,}.")


def _failure(error: Exception) -> TabPfnUnavailable:
    logger.warning("TabPFN could not run", exc_info=error)
    return TabPfnUnavailable(
        f"TabPFN could not run ({type(error).__name__}). Its checkpoint or its installation "
        "may be damaged; the worker's log has the details."
    )


def _device() -> Device:
    try:
        import torch
    except (ImportError, OSError) as error:
        raise _failure(error) from error
    return GPU if torch.cuda.is_available() else CPU


def _fit_tabpfn(task: Task, context: Examples, weights: Path, device: Device) -> Scorer:
    import torch
    from tabpfn import TabPFNClassifier

    model = TabPFNClassifier(
        model_path=weights,
        device="cuda" if device is GPU else "cpu",
        n_estimators=device.estimators,
        fit_mode="fit_with_cache",
        inference_precision=torch.float32,
        # The limits are checked above, where passing one gives a reason instead of a warning.
        ignore_pretraining_limits=True,
        random_state=task.seed,
    )

    def score(features: Features) -> Floats:
        with _network_lock:
            return class_probabilities(model, features.dense, task.class_count)

    with _network_lock:
        model.fit(context.points, context.labels)
    if not np.isfinite(score(Features(context.points[:1].astype(np.float32)))).all():
        raise FloatingPointError("The checkpoint gives no probabilities")
    return score
