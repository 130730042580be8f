"""Count the answers after which 95% and 99% of a table's rows carry the right label.

    python -m benchmarks.label_cost DATA [--tables adult magic] [--peers PEERS.csv] [--jobs 2]

DATA holds NAME.csv.gz files whose `label` column answers the questions. A run takes up to 10,000
rows and no labels, then asks for 20 answers, and from there for a tenth more (10 at least) at a
time. PEERS.csv has the columns table, learner, target and labels, with a row for each seed.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from rowcall.domain.method_settings import PROJECT_METHODS
from rowcall.learning.embeddings import can_embed
from rowcall.learning.method import Answers, Brief, Ints, SavedState, Task, no_rows
from rowcall.learning.method_pools import embedded_pool, pool_for
from rowcall.learning.methods.registry import METHODS
from rowcall.simulation.labeled_file import read_labeled

ROWS = 10_000
TARGETS = (0.95, 0.99)
RATIO_FLOOR = 0.2
"""One table on which a peer fails should not decide the mean."""

Costs = dict[tuple[str, float], float]


@dataclass(frozen=True)
class Run:
    table: str
    seed: int
    labels: list[int]
    """For each target."""
    cpu_seconds: float


def sampled_task(path: Path, seed: int, method: str, embeds: bool) -> tuple[Task, Ints]:
    whole = pd.read_csv(path)
    with tempfile.TemporaryDirectory() as folder:
        upload = Path(folder, "table.csv")
        whole.sample(min(ROWS, len(whole)), random_state=seed).to_csv(upload, index=False)
        frame, truth = read_labeled(upload, "label")
    pool = (embedded_pool if embeds else pool_for)(method, frame, seed)
    return Task(pool, int(truth.max()) + 1, seed), truth


def errors_by_answers(task: Task, truth: Ints, name: str) -> dict[int, int]:
    """How many rows are wrong after each round, until the last target is met."""
    method, errors = METHODS[name](task, PROJECT_METHODS[name]()), {}
    rows: Ints = no_rows()
    state: SavedState = {}
    while True:
        others = np.setdiff1d(np.arange(len(truth)), rows)
        queue_size = max(20, -(-len(rows) // 10))
        step = method.step(Brief(Answers(rows, truth[rows]), others, queue_size, state))
        if step.scorer:
            guesses = step.scorer(task.pool.features(others)).argmax(axis=1)
            errors[len(rows)] = int((guesses != truth[others]).sum())
            if errors[len(rows)] <= len(truth) * (1 - TARGETS[-1]):
                return errors
        batch = max(10, len(rows) // 10) if len(rows) else 20
        rows, state = np.append(rows, step.ask[:batch]), step.state


def answers_needed(errors: dict[int, int], allowed: float) -> int:
    """Read off the line between the first round that is good enough and the round before it."""
    counts = list(errors)
    last = next(index for index, count in enumerate(counts) if errors[count] <= allowed)
    pair = [counts[last], counts[max(last - 1, 0)]]
    return round(np.interp(allowed, [errors[count] for count in pair], pair))


def measure(folder: Path, method: str, embeds: bool, table: str, seed: int) -> Run:
    started = time.process_time()
    with threadpool_limits(1):
        task, truth = sampled_task(folder / f"{table}.csv.gz", seed, method, embeds)
        errors = errors_by_answers(task, truth, method)
    labels = [answers_needed(errors, len(truth) * (1 - target)) for target in TARGETS]
    run = Run(table, seed, labels, time.process_time() - started)
    print(f"{table} seed {seed}: {labels} in {run.cpu_seconds:.0f} CPU s", flush=True)
    return run


def median_costs(runs: list[Run]) -> Costs:
    counts = defaultdict(list)
    for run in runs:
        for target, labels in zip(TARGETS, run.labels, strict=True):
            counts[run.table, target].append(labels)
    return {cell: median(labels) for cell, labels in counts.items()}


def compare(costs: Costs, peers_file: Path) -> None:
    medians = pd.read_csv(peers_file).groupby(["table", "target", "learner"])["labels"].median()
    own = pd.Series(costs).rename_axis(["table", "target"])
    ratios = medians.unstack().rdiv(own, axis=0).dropna()
    if ratios.empty:
        return
    print(f"\nAs a ratio to each peer\n{ratios.round(2).to_string()}")
    for peer, column in ratios.clip(lower=RATIO_FLOOR).items():
        print(f"Geometric mean against {peer}: {geometric_mean(column):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", help="default: the peers' tables, or else all")
    parser.add_argument("--method", choices=["auto", "autoasl"], default="auto")
    parser.add_argument("--peers", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--no-embeddings", action="store_true")
    options = parser.parse_args()
    files = [path.name.removesuffix(".csv.gz") for path in sorted(options.data.glob("*.csv.gz"))]
    listed = list(pd.read_csv(options.peers)["table"].unique()) if options.peers else files
    jobs = [(table, seed) for table in options.tables or listed for seed in options.seeds]
    embeds = can_embed() and not options.no_embeddings
    run = partial(measure, options.data, options.method, embeds)
    with ProcessPoolExecutor(options.jobs) as processes:
        costs = median_costs(list(processes.map(run, *zip(*jobs, strict=True))))
    print(f"\nMedian answers\n{pd.Series(costs).unstack().to_string()}")
    if options.peers:
        compare(costs, options.peers)


if __name__ == "__main__":
    main()
