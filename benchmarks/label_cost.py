"""Count the answers after which 95% and 99% of a table's rows carry the right label.

    python -m benchmarks.label_cost DATA [--tables adult] [--peers PEERS.csv] [--targets 0.9 0.95]

DATA holds NAME.csv.gz files whose `label` column answers the questions. A run is `rowcall
simulate` on up to 10,000 rows: 20 answers, and from there a tenth more (10 at least) at a time.
PEERS.csv has the columns table, learner, target and labels, with a row for each seed.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from rowcall.simulation.labeled_file import read_labeled
from rowcall.simulation.plan import Plan
from rowcall.simulation.run import simulate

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


def sampled_table(
    path: Path, seed: int, suggestion_columns: Sequence[str] = ()
) -> tuple[pd.DataFrame, pd.Categorical]:
    whole = pd.read_csv(path)
    with tempfile.TemporaryDirectory() as folder:
        upload = Path(folder, "table.csv")
        whole.sample(min(ROWS, len(whole)), random_state=seed).to_csv(upload, index=False)
        return read_labeled(upload, "label", suggestion_columns)


def answers_needed(curve: list[tuple[int, float]], target: float) -> int:
    """Read off the line between the first round that is good enough and the round before it."""
    last = next(index for index, (_, accuracy) in enumerate(curve) if accuracy >= target)
    counts, accuracies = zip(*curve[max(last - 1, 0) : last + 1], strict=True)
    return round(np.interp(target, accuracies, counts))


def measure(folder: Path, method: str, targets: list[float], table: str, seed: int) -> Run:
    started = time.process_time()
    plan = Plan(method=method, seed=seed, target_accuracy=max(targets))
    with threadpool_limits(1):
        result = simulate(*sampled_table(folder / f"{table}.csv.gz", seed), plan)
    labels = [answers_needed(result.curve, target) for target in targets]
    first = dict(result.curve).get(0, 0)
    run = Run(table, seed, labels, time.process_time() - started)
    print(
        f"{table} seed {seed}: {labels} in {run.cpu_seconds:.0f} CPU s, from {first:.1%} right",
        result.note or "",
        flush=True,
    )
    return run


def median_costs(runs: list[Run], targets: list[float]) -> Costs:
    counts = defaultdict(list)
    for run in runs:
        for target, labels in zip(targets, run.labels, strict=True):
            counts[run.table, target].append(labels)
    return {cell: median(labels) for cell, labels in counts.items()}


def compare(costs: Costs, peers_file: Path) -> None:
    medians = pd.read_csv(peers_file).groupby(["table", "target", "learner"])["labels"].median()
    own = pd.Series(costs).rename_axis(["table", "target"])
    ratios = medians.unstack().rdiv(own, axis=0).dropna()
    if ratios.empty:
        return
    ratios["the best of each cell"] = ratios.max(axis=1)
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
    parser.add_argument("--targets", nargs="+", type=float, default=TARGETS)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    files = [path.name.removesuffix(".csv.gz") for path in sorted(options.data.glob("*.csv.gz"))]
    listed = list(pd.read_csv(options.peers)["table"].unique()) if options.peers else files
    jobs = [(table, seed) for table in options.tables or listed for seed in options.seeds]
    run = partial(measure, options.data, options.method, options.targets)
    with ProcessPoolExecutor(options.jobs) as processes:
        costs = median_costs(list(processes.map(run, *zip(*jobs, strict=True))), options.targets)
    print(f"\nMedian answers\n{pd.Series(costs).unstack().to_string()}")
    if options.peers:
        compare(costs, options.peers)


if __name__ == "__main__":
    main()
