"""Count the human labels to a 95% certificate, audit included.

    python -m benchmarks.audit_cost DATA/pendigits.csv.gz DATA/mushroom.csv.gz

Each file's true labels are in the column `label`.
"""

import argparse
from pathlib import Path
from statistics import mean

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from rowcall.learning.arrays import Ints
from rowcall.learning.audit.betting import SHARES, Draws, pooled, threshold
from rowcall.learning.audit.target import target_for
from rowcall.learning.features.pool import Pool
from rowcall.learning.models.training import margins
from rowcall.simulation.labeled_file import read_labeled
from rowcall.simulation.plan import Plan
from rowcall.simulation.run import FIRST_BATCH, next_batch, simulate

TARGET = 0.95
ORDERS = 9


def uniform_audit(wrong: np.ndarray, allowance: int, rng: np.random.Generator) -> int:
    """The draws until a first audit with equal weights certifies these labels."""
    wrong = rng.permutation(wrong)
    found = np.cumsum(wrong)
    exhaustive = max(len(wrong) - allowance, 0)
    for corrected in range(int(wrong.sum()) + 1):
        first, last = np.searchsorted(found, [corrected, corrected + 1])
        so_far = Draws(wrong[:last], np.ones(last), len(wrong), SHARES)
        won = pooled(so_far.log_capitals(allowance + 1 + corrected), SHARES) >= threshold(1)
        if won.any():
            return min(max(int(won.argmax()), first + 1), exhaustive)
    return exhaustive


def margin_sampling(frame: pd.DataFrame, truth: Ints, seed: int) -> float:
    """A forest's margins, and then a uniform audit that hindsight starts at the best round."""
    rng, everything = np.random.default_rng(seed), np.arange(len(truth))
    points = Pool(frame, seed).features(everything).dense
    allowance = target_for(TARGET, len(truth), 0).allowance
    known, best = rng.choice(everything, FIRST_BATCH, replace=False), float(len(truth) - allowance)
    while len(known) < best:
        rest = np.setdiff1d(everything, known)
        forest = RandomForestClassifier(random_state=seed).fit(points[known], truth[known])
        probabilities = forest.predict_proba(points[rest])
        wrong = forest.classes_[probabilities.argmax(axis=1)] != truth[rest]
        if wrong.sum() <= 1.2 * allowance:  # With more errors, training on is cheaper.
            audit = mean(float(uniform_audit(wrong, allowance, rng)) for _ in range(ORDERS))
            best = min(best, len(known) + audit)
        doubtful = rest[np.argsort(margins(probabilities), kind="stable")]
        known = np.append(known, doubtful[: next_batch(len(known))])
    return best


def table_row(path: Path, method: str, seeds: range) -> list[str]:
    frame, truth = read_labeled(path, "label")
    plans = [Plan(method=method, seed=seed, target_accuracy=TARGET, audit=True) for seed in seeds]
    results = [simulate(frame, truth, plan) for plan in plans]
    totals = [result.human_labels for result in results]
    return [
        path.name.split(".")[0],
        f"{mean(totals):,.0f} ({min(totals):,} to {max(totals):,})",
        f"{mean(r.certificate.audited_rows for r in results if r.certificate):,.0f}",
        f"{min(result.table_accuracy for result in results):.1%}",
        f"{mean(margin_sampling(frame, truth, seed) for seed in seeds):,.0f}",
        f"{len(truth):,}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--method", default="auto")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print(
        "| Table | Answers in all | In the last audit | Lowest true accuracy "
        "| Margin sampling, uniform audit | Labeling everything |\n| --- |" + " ---: |" * 5
    )
    for path in options.files:
        print(
            "|", " | ".join(table_row(path, options.method, range(options.seeds))), "|", flush=True
        )


if __name__ == "__main__":
    main()
