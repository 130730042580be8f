"""Hold the Overview's ranges against the truth, on the way to a certificate.

    python -m benchmarks.estimates DATA/telco_churn.csv.gz DATA/pendigits.csv.gz

Each file's true labels are in the column `label`. A run takes up to 10,000 rows and no labels.
The answers left can be judged only in runs that reach their certificate.
"""

import argparse
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.label_cost import sampled_table
from rowcall.domain.audit import Goal, Outlook
from rowcall.domain.method_settings import PROJECT_METHODS
from rowcall.domain.nouns import State
from rowcall.learning.arrays import Ints, no_rows
from rowcall.learning.audit.outlook import RANGE_DUE
from rowcall.learning.loop import Loop, LoopState
from rowcall.learning.methods.registry import METHODS
from rowcall.learning.task import Task
from rowcall.simulation.run import FIRST_BATCH, next_batch
from tests.support.labels import known_labels

CHECKPOINTS = (20, 40, 60, 100, 150, 250, 400, 700, 1200)
AUDIT_BATCH = 10


@dataclass(frozen=True)
class Checkpoint:
    answers: int
    outlook: Outlook
    accuracy: float


@dataclass
class Run:
    checkpoints: list[Checkpoint] = field(default_factory=list)
    certified_at: int | None = None


def follow(task: Task, truth: Ints, method: str, target: float, most: int) -> Run:
    loop = Loop(task, METHODS[method], PROJECT_METHODS[method](starting_labels=FIRST_BATCH))
    rows: Ints = no_rows()
    run, state, due = Run(), LoopState(), list(CHECKPOINTS)
    while True:
        batch = next_batch(len(rows)) if len(rows) else FIRST_BATCH
        known, goal = known_labels(rows, truth[rows]), Goal(target, automatic=True)
        outcome = loop.advance(known, state, max(batch, FIRST_BATCH), goal)
        if outcome.phase == State.CERTIFIED:
            run.certified_at = len(rows)
        elif due and len(rows) >= due[0]:
            due = [count for count in due if count > len(rows)]
            labels = np.concatenate([scores.labels for scores in loop.score(outcome)])
            labels[rows] = truth[rows]
            run.checkpoints.append(Checkpoint(len(rows), outcome.outlook, (labels == truth).mean()))
        if len(rows) >= most or not len(outcome.ask):
            return run
        batch = AUDIT_BATCH if outcome.phase == State.AUDITING else batch
        rows, state = np.append(rows, outcome.ask[:batch]), outcome.state


def figures(runs: list[Run]) -> list[str]:
    """A range that is due and missing counts as a miss."""
    holds, widths, left_holds, left_ratios = [], [], [], []
    for run in runs:
        for point in run.checkpoints:
            low, high = point.outlook.accuracy_low, point.outlook.accuracy_high
            if low is not None and high is not None:
                holds.append(bool(low <= point.accuracy <= high))
                widths += [100 * (high - low)] * (point.answers >= RANGE_DUE)
            elif point.answers >= RANGE_DUE:
                holds.append(False)
            fewest, most = point.outlook.answers_left_low, point.outlook.answers_left_high
            if run.certified_at and fewest and most:
                left_holds.append(fewest <= run.certified_at - point.answers <= most)
                left_ratios.append(most / fewest)
    return [_share(holds), _median(widths), _share(left_holds), _median(left_ratios)]


def _share(holds: list[bool]) -> str:
    return f"{mean(holds):.0%} of {len(holds)}" if holds else "-"


def _median(values: list[float]) -> str:
    return f"{median(values):.1f}" if values else "-"


def _print(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--method", default="auto", choices=PROJECT_METHODS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--target", type=float, default=0.95)
    parser.add_argument("--most", type=int, default=3_000, help="answers at which a run is cut off")
    options = parser.parse_args()
    print(
        "| Table | Certified at | Accuracy in its range | Median width, points "
        "| Answers left in their range | Median high over low |\n| --- |" + " ---: |" * 5
    )
    every = []
    for path in options.files:
        runs = []
        for seed in options.seeds:
            with threadpool_limits(1):
                frame, truth = sampled_table(path, seed)
                pool = METHODS[options.method].embedded_pool(frame, seed)
                task = Task(pool, int(truth.max()) + 1, seed)
                runs.append(follow(task, truth, options.method, options.target, options.most))
        costs = " / ".join(f"{run.certified_at:,}" if run.certified_at else "-" for run in runs)
        _print([path.name.split(".")[0], costs, *figures(runs)])
        every += runs
    _print(["All", "", *figures(every)])


if __name__ == "__main__":
    main()
