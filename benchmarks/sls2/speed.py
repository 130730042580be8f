"""CPU time: against the authors' schedule on wine, and as the stream grows."""

import time
from pathlib import Path
from statistics import mean

import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.sls2.authors import run_authors_schedule
from benchmarks.sls2.runs import Run, mean_and_spread, print_row, published_settings, run_stream
from benchmarks.sls2.tables import BUDGET, STARTING_LABELS, TABLES, split_table
from rowcall.simulation.plan import Plan
from rowcall.simulation.run import simulate


def against_authors(data: Path, seeds: int) -> None:
    print_row("Seed", "Authors' CPU s", "Our CPU s", "Ratio", "Authors' accuracy", "Our accuracy")
    theirs, ours = [], []
    for seed in range(seeds):
        split = split_table(data, "wine", seed)
        theirs.append(run_authors_schedule(split, TABLES["wine"].tau))
        ours.append(run_stream(split, "sls2", published_settings("wine")))
        _compare(seed, theirs[-1:], ours[-1:])
    _compare("Mean", theirs, ours)


def _compare(title: object, theirs: list[Run], ours: list[Run]) -> None:
    slow, fast = (mean(run.cpu_seconds for run in runs) for runs in (theirs, ours))
    times = (f"{value:.1f}" for value in (slow, fast, slow / fast))
    print_row(title, *times, mean_and_spread(theirs), mean_and_spread(ours))


def scaling(sizes: list[int], batch: int) -> None:
    """Whole simulations, on a table noisy enough to keep SLS2 asking."""
    print_row("Rows", "Answers", "Self-labels", "CPU s", "After the first fit", "µs a row")
    for size in sizes:
        points, labels = make_classification(
            size, n_informative=10, n_classes=3, flip_y=0.3, random_state=0
        )
        plan = Plan(method="sls2", initial=STARTING_LABELS, budget=BUDGET, batch=batch)
        moments = [time.process_time()]
        result = simulate(
            pd.DataFrame(points),
            labels,
            plan,
            lambda *_, at=moments: at.append(time.process_time()),
        )
        stream = moments[-1] - moments[1]
        print_row(
            f"{size:,}",
            f"{result.human_labels - STARTING_LABELS:,}",
            f"{result.self_labels:,}",
            f"{moments[-1] - moments[0]:.1f}",
            f"{stream:.1f}",
            f"{1e6 * stream / (size - STARTING_LABELS):.0f}",
        )
