"""Combined answers beside the majority vote, on real crowds.

    python -m benchmarks.crowd DATA/crowd

The folder holds NAME_answers.csv.gz (item, annotator, label) and NAME_truth.csv.gz (item, label).
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from rowcall.learning.annotators.consensus import Votes, combine


def accuracies(answers: pd.DataFrame, truth: pd.DataFrame) -> tuple[float, float]:
    """Of the majority vote, with ties counted at their chance, and of the combined answers."""
    tally = pd.crosstab(answers["item"], answers["label"])
    right = tally.columns.get_indexer(truth.set_index("item")["label"].loc[tally.index])
    is_top = tally.eq(tally.max(axis=1), axis=0).to_numpy()
    majority = (is_top[np.arange(len(tally)), right] / is_top.sum(axis=1)).mean()
    votes = Votes(
        tally.index.get_indexer(answers["item"]),
        pd.factorize(answers["annotator"])[0],
        tally.columns.get_indexer(answers["label"]),
    )
    return majority, (combine(votes, np.ones(tally.shape)) == right).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    print("| Set | Answers an item | Majority | Combined |\n| --- | --- | --- | --- |")
    for path in sorted(parser.parse_args().folder.glob("*_answers.csv.gz")):
        name, answers = path.name.split("_")[0], pd.read_csv(path)
        truth = pd.read_csv(path.with_name(f"{name}_truth.csv.gz"))
        three = [answers.groupby("item").sample(3, random_state=seed) for seed in range(20)]
        for count, samples in (("All", [answers]), ("3, mean of 20 draws", three)):
            majority, combined = np.mean([accuracies(each, truth) for each in samples], axis=0)
            print(f"| {name} | {count} | {majority:.3f} | {combined:.3f} |")


if __name__ == "__main__":
    main()
