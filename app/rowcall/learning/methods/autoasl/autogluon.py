"""AutoGluon as a scikit-learn classifier. It comes with the `autogluon` extra."""

import logging
import tempfile
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from rowcall.learning.arrays import Floats, Ints

# Few and small, so that a fit usually ends before its time limit and repeats exactly.
MODELS = {
    "GBM": {"num_boost_round": 60, "min_data_in_leaf": 3},
    "RF": {"n_estimators": 24},
    "XT": {"n_estimators": 24},
}


def has_autogluon() -> bool:
    return find_spec("autogluon") is not None and find_spec("autogluon.tabular") is not None


class AutoGluon:
    """Its models live in files, so it trains when asked to predict, and then removes them."""

    def __init__(self, seconds: float, seed: int) -> None:
        self._seconds, self._seed = seconds, seed

    def fit(self, points: Floats, labels: Ints) -> AutoGluon:
        self._table = _frame(points).assign(label=labels)
        return self

    def predict(self, points: Floats) -> Ints:
        with tempfile.TemporaryDirectory(prefix="rowcall-autogluon-") as folder:
            return self._train_and_predict(points, Path(folder, "models"))

    def _train_and_predict(self, points: Floats, folder: Path) -> Ints:
        from autogluon.tabular import TabularPredictor

        # It logs an error for each model when torch is missing, though none of these uses torch.
        logging.getLogger("autogluon.common.utils.resource_utils").disabled = True
        predictor = TabularPredictor(
            "label",
            problem_type="binary" if self._table["label"].nunique() == 2 else "multiclass",
            path=str(folder),
            verbosity=0,
            # By default it drops every class of fewer than ten rows.
            learner_kwargs={"label_count_threshold": 1, "random_state": self._seed},
        )
        predictor.fit(
            self._table, hyperparameters=MODELS, time_limit=self._seconds, num_cpus=1, num_gpus=0
        )
        return np.asarray(predictor.predict(_frame(points)), dtype=np.int64)


def _frame(points: Floats) -> pd.DataFrame:
    return pd.DataFrame(points).add_prefix("column")
