"""The paper's eight tables as its authors prepared them, and their published results."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import train_test_split

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.features.pool import Pool
from rowcall.learning.features.table import Features
from rowcall.learning.task import Task

STARTING_LABELS = 1_000
BUDGET = 0.3


@dataclass(frozen=True)
class Table:
    tau: float
    published_sls2: float
    published_random: float
    is_large: bool = False
    without_classes: tuple[object, ...] = ()
    without_columns: tuple[str, ...] = ()
    only_columns: tuple[str, ...] = ()
    all_categories: bool = False
    own_training_rows: int | None = None


TABLES = {
    "wine": Table(0.61, 0.451, 0.439, without_classes=(3, 9)),
    "abalone": Table(0.78, 0.190, 0.178, without_classes=(1, 2, 3, *range(20, 30))),
    "mushroom": Table(0.84, 0.632, 0.633, only_columns=("cap-shape", "cap-color")),
    "nursery": Table(
        0.95, 0.338, 0.325, without_classes=("recommend",), without_columns=("health",)
    ),
    "adult": Table(0.99, 0.763, 0.729, is_large=True, own_training_rows=32_561),
    "bank_marketing": Table(0.99, 0.718, 0.703, is_large=True, without_columns=("balance", "day")),
    "firewall": Table(0.99, 0.997, 0.998, is_large=True, without_classes=("reset-both",)),
    "chess": Table(
        0.99,
        0.655,
        0.630,
        is_large=True,
        without_classes=("zero", "one", "three"),
        all_categories=True,
    ),
}


@dataclass(frozen=True)
class Split:
    task: Task
    truth: Ints
    starting: Ints
    test: Features
    test_truth: Ints

    def balanced_accuracy(self, test_supports: Floats) -> float:
        return float(balanced_accuracy_score(self.test_truth, test_supports.argmax(axis=1)))


def split_table(data: Path, name: str, seed: int, starting_labels: int = STARTING_LABELS) -> Split:
    """A stratified quarter is held out, unless the table has a test part of its own."""
    frame, truth = _prepared(data, name)
    rows = np.arange(len(frame))
    if own := TABLES[name].own_training_rows:
        kept, test = rows[:own], rows[own:]
    else:
        kept, test = train_test_split(rows, stratify=truth, random_state=seed)
    starting, _ = train_test_split(
        np.arange(len(kept)), train_size=starting_labels, stratify=truth[kept], random_state=seed
    )
    pool = Pool(frame.iloc[kept].reset_index(drop=True), seed)
    task = Task(pool, int(truth.max()) + 1, seed)
    return Split(task, truth[kept], starting, pool.encoder.encode(frame.iloc[test]), truth[test])


@cache
def _prepared(data: Path, name: str) -> tuple[pd.DataFrame, Ints]:
    table, frame = TABLES[name], pd.read_csv(data / f"{name}.csv.gz")
    frame = frame[~frame["label"].isin(table.without_classes)]
    truth = pd.factorize(frame["label"], sort=True)[0]
    frame = frame.drop(columns=["label", *table.without_columns])
    frame = frame[list(table.only_columns or frame)]
    categories = frame if table.all_categories else frame.select_dtypes(exclude="number")
    return frame.astype(dict.fromkeys(categories, "category")), truth
