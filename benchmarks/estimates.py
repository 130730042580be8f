"""Compare the accuracy that the Overview estimates with the true one, in points.

    python -m benchmarks.estimates DATA/telco_churn.csv.gz DATA/pendigits.csv.gz

Each file's true labels are in the column `label`. A run takes up to 10,000 rows and no labels.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.label_cost import sampled_table
from rowcall.domain.method_settings import PROJECT_METHODS
from rowcall.learning.arrays import Ints, no_rows
from rowcall.learning.loop import Loop, LoopState
from rowcall.learning.methods.registry import METHODS
from rowcall.learning.task import Task
from rowcall.simulation.run import FIRST_BATCH, next_batch
from tests.support.labels import known_labels

COUNTS = (100, 300, 700)


def estimate_errors(task: Task, truth: Ints, method: str) -> Iterator[float]:
    """The estimate less the truth, after each count of answers."""
    loop = Loop(task, METHODS[method], PROJECT_METHODS[method](starting_labels=FIRST_BATCH))
    rows: Ints = no_rows()
    state = LoopState()
    for count in COUNTS:
        while True:
            batch = next_batch(len(rows))
            outcome = loop.advance(known_labels(rows, truth[rows]), state, max(batch, FIRST_BATCH))
            if len(rows) == count or not len(outcome.ask):
                break
            rows = np.append(rows, outcome.ask[: min(batch, count - len(rows))])
            state = outcome.state
        labels = np.concatenate([scores.labels for scores in loop.score(outcome)])
        labels[rows] = truth[rows]
        assert outcome.outlook.estimated_accuracy is not None
        yield 100 * (outcome.outlook.estimated_accuracy - (labels == truth).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--method", default="auto", choices=PROJECT_METHODS)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    found = []
    print("Table", *(f"{count} answers" for count in COUNTS), sep="\t")
    for path in options.files:
        with threadpool_limits(1):
            frame, truth = sampled_table(path, options.seed)
            pool = METHODS[options.method].pool(frame, options.seed)
            task = Task(pool, int(truth.max()) + 1, options.seed)
            found.append(list(estimate_errors(task, truth, options.method)))
        print(
            path.name.split(".")[0], *(f"{each:+.1f}" for each in found[-1]), sep="\t", flush=True
        )
    print("Mean size", *(f"{each:.1f}" for each in np.abs(found).mean(axis=0)), sep="\t")


if __name__ == "__main__":
    main()
