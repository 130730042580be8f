"""Table accuracy at equal answers from careless annotators, with three amounts of second looks.

python -m benchmarks.reasking DATA/pendigits.csv.gz … --error-rates 0.1
"""

import argparse
from itertools import product
from pathlib import Path
from statistics import mean

from rowcall.simulation.labeled_file import read_labeled
from rowcall.simulation.plan import Plan
from rowcall.simulation.run import FIRST_BATCH, simulate

ROWS, ANSWERS, BATCH = 3000, 500, 40
LOOKS = ({"second_look": False}, {}, {"reask": True})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--error-rates", type=float, nargs="+", default=[0.1])
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print("| Table | Wrong answers | Asked once | Default | `reask` |\n| --- |" + " ---: |" * 4)
    for path, rate in product(options.files, options.error_rates):
        frame, labels = read_labeled(path, "label")
        frame = frame.sample(ROWS, random_state=0)
        plan = {"error_rate": rate, "budget": ANSWERS - FIRST_BATCH, "batch": BATCH}
        accuracies = (
            mean(
                simulate(
                    frame, labels[frame.index], Plan(seed=seed, **looks, **plan)
                ).table_accuracy
                for seed in range(options.seeds)
            )
            for looks in LOOKS
        )
        cells = [path.name.split(".")[0], f"{rate:.0%}", *(f"{each:.1%}" for each in accuracies)]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
