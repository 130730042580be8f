"""Compare AutoASL with other ways to use the same number of human labels.

    python -m benchmarks.autoasl DATA [--tables spambase] [--seeds 10]

DATA holds NAME.csv.gz files with two classes in a `label` column. For each seed, all systems get
the same sample of rows and the same stratified starting labels, and are scored by accuracy on the
same held-out rows.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

from benchmarks.autoasl.snuba import snuba_labels
from benchmarks.autoasl.vime import vime_predictions
from rowcall.domain.method_settings.autoasl import AutoAslSettings
from rowcall.learning.arrays import Ints, SavedState
from rowcall.learning.features.pool import Pool
from rowcall.learning.features.table import Features
from rowcall.learning.methods.autoasl import AutoAsl
from rowcall.learning.methods.autoasl.sets import least_sure_first
from rowcall.learning.methods.base import Step, StepInput
from rowcall.learning.models.ensemble import Ensemble
from rowcall.learning.models.model import Scorer
from rowcall.learning.models.training import gather_examples
from rowcall.learning.task import Task
from rowcall.simulation.labeled_file import read_labeled
from tests.support.labels import known_labels

POOL_ROWS, TEST_ROWS, STARTING, BATCH = 2_000, 2_000, 25, 5
COUNTS = (50, 100)
"""Human labels at which the default is scored. A strict run ends by itself, at 50 or before."""

Record = dict[str, object]


@dataclass(frozen=True)
class Trial:
    task: Task
    truth: Ints
    start: Ints
    test: Features
    test_truth: Ints

    @classmethod
    def draw(cls, frame: pd.DataFrame, truth: Ints, seed: int) -> Trial:
        rows, test = train_test_split(
            np.arange(len(truth)), train_size=POOL_ROWS, test_size=TEST_ROWS, random_state=seed
        )
        start, _ = train_test_split(
            np.arange(POOL_ROWS), train_size=STARTING, stratify=truth[rows], random_state=seed
        )
        pool = Pool(frame.iloc[rows].reset_index(drop=True), seed)
        return cls(
            Task(pool, 2, seed),
            truth[rows],
            start,
            pool.encoder.encode(frame.iloc[test]),
            truth[test],
        )

    def others(self, rows: Ints) -> Ints:
        return np.setdiff1d(np.arange(POOL_ROWS), rows)

    def fit(self, rows: Ints, *guessed: tuple[Ints, Ints]) -> Scorer:
        return Ensemble(self.task, gather_examples(self.task, (rows, self.truth[rows]), *guessed))

    def accuracy(self, scorer: Scorer) -> float:
        return float((scorer(self.test).argmax(axis=1) == self.test_truth).mean())


def autoasl_steps(trial: Trial, strict: bool) -> Iterator[tuple[int, Step]]:
    method = AutoAsl(trial.task, AutoAslSettings(strict=strict))
    rows = trial.start
    state: SavedState = {}
    while len(rows) <= max(COUNTS):
        answers = known_labels(rows, trial.truth[rows], imported=STARTING)
        step = method.step(StepInput(answers, trial.others(rows), BATCH, state))
        yield len(rows), step
        if step.ended:
            return
        rows, state = np.append(rows, step.ask), step.state


def margin_order(trial: Trial) -> Ints:
    rows = trial.start
    while len(rows) < max(COUNTS):
        others = trial.others(rows)
        ranked = least_sure_first(others, trial.fit(rows)(trial.task.pool.features(others)))
        rows = np.append(rows, ranked[:BATCH])
    return rows


def from_starting_labels(trial: Trial) -> Record:
    task, start, others = trial.task, trial.start, trial.others(trial.start)
    labeled = gather_examples(task, (start, trial.truth[start]))
    points = task.pool.features(others).dense
    covered, labels = snuba_labels(labeled, points, task.seed)
    guesses = vime_predictions(labeled, points, trial.test.dense, task.seed)
    return {
        "start alone": trial.accuracy(trial.fit(start)),
        "Snuba": trial.accuracy(trial.fit(start, (others[covered], labels))),
        "VIME": float((guesses == trial.test_truth).mean()),
    }


def with_questions(trial: Trial) -> Iterator[Record]:
    shuffled = np.random.default_rng(trial.task.seed).permutation(trial.others(trial.start))
    orders = {"random": np.append(trial.start, shuffled), "margin": margin_order(trial)}
    *_, strict = autoasl_steps(trial, strict=True)
    default = dict(autoasl_steps(trial, strict=False))
    runs = {"strict": strict} | {f"default, {n:3}": (n, default[n]) for n in COUNTS}
    for name, (count, step) in runs.items():
        assert step.scorer is not None
        yield {
            "run": name,
            "lead": step.report.lead,
            "candidates": len(step.report.models),
            "labels": count,
            "AutoASL": trial.accuracy(step.scorer),
            **{how: trial.accuracy(trial.fit(rows[:count])) for how, rows in orders.items()},
            "self-labels": len(step.self_rows),
            "wrong": int((step.self_labels != trial.truth[step.self_rows]).sum()),
            "abstained": step.report.abstention is not None,
        }


def records(folder: Path, tables: list[str], seeds: int) -> Iterator[Record]:
    for table in tables:
        frame, labels = read_labeled(folder / f"{table}.csv.gz", "label")
        for seed in range(seeds):
            trial = Trial.draw(frame, labels.codes.astype(int), seed)
            alone = from_starting_labels(trial)
            yield from ({"table": table, **run, **alone} for run in with_questions(trial))
            print(f"{table} seed {seed} is done", flush=True)


def report(results: pd.DataFrame) -> None:
    keys = [results["table"], results["run"]]
    print(results.value_counts(["lead", "candidates"]).to_string())
    print(f"\nMeans\n{results.groupby(keys).mean(numeric_only=True).round(3).to_string()}")
    rivals = results[["start alone", "Snuba", "VIME", "random", "margin"]]
    gains = rivals.rsub(results["AutoASL"], axis=0).groupby(keys).agg(["mean", "sem"])
    print(f"\nAutoASL's gain over each, paired by seed\n{gains.round(3).to_string()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", default=["spambase", "ailerons", "codrna"])
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    with threadpool_limits(1):
        report(pd.DataFrame(records(options.data, options.tables, options.seeds)))


if __name__ == "__main__":
    main()
