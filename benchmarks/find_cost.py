"""Count the answers until a class is found, and until that is proved.

    python -m benchmarks.find_cost DATA/screening/*.csv.gz --find include [--descriptions FILE]
    python -m benchmarks.find_cost --made-up 100000 --recall 0.9 --batch 50

Each file's true labels are in the column `label`. The descriptions are a JSON object by table name.
"""

import argparse
import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from rowcall.learning.features.embeddings import Embeddings
from rowcall.simulation.labeled_file import read_labeled
from rowcall.simulation.plan import Plan, Result
from rowcall.simulation.run import simulate

RARE_SHARE = 0.01


def made_up_tables(rows: int) -> dict[str, tuple[pd.DataFrame, np.ndarray]]:
    """Ten columns of noise, with a class of 1% in three shapes."""
    rng = np.random.default_rng(0)
    points, is_rare = rng.normal(size=(rows, 10)), rng.random(rows) < RARE_SHARE
    one, three = points.copy(), points.copy()
    one[is_rare, :4] += 2.5
    three[is_rare] += rng.choice([-2, 0, 2], (3, 10))[
        rng.choice(3, is_rare.sum(), p=[0.7, 0.2, 0.1])
    ]
    scores = points[:, 0] * points[:, 1] + points[:, 2]
    shapes = {
        "one cluster": (one, is_rare),
        "three clusters": (three, is_rare),
        "a curved region": (points, scores > np.quantile(scores, 1 - RARE_SHARE)),
    }
    return {
        name: (pd.DataFrame(values).add_prefix("x"), np.where(is_sought, "include", "exclude"))
        for name, (values, is_sought) in shapes.items()
    }


def figures(results: list[Result]) -> list[str]:
    searches = [result.search for result in results]
    counts = (
        [search.labels_to_target for search in searches],
        [result.certificate and result.human_labels for result in results],
    )
    return [
        f"{results[0].rows:,}",
        f"{searches[0].class_rows:,}",
        *(" / ".join(f"{each:,}" if each else "-" for each in own) for own in counts),
        f"{min(search.recall for search in searches):.1%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--made-up", type=int, metavar="ROWS")
    parser.add_argument("--find", default="include")
    parser.add_argument("--recall", type=float, default=0.95)
    parser.add_argument("--descriptions", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--batch", type=int, default=10)
    parser.add_argument("--error-rate", type=float, default=0)
    options = parser.parse_args()
    described = json.loads(options.descriptions.read_text()) if options.descriptions else {}
    tables = {path.name.split(".")[0]: read_labeled(path, "label") for path in options.files}
    tables |= made_up_tables(options.made_up) if options.made_up else {}
    shared = {name: getattr(options, name) for name in ("find", "recall", "batch", "error_rate")}
    stores = cache(Embeddings)  # A table is embedded once for all seeds.
    print("| Table | Rows | Of the class | Found after | Proved after | Lowest true recall |")
    print("| --- |" + " ---: |" * 5)
    for name, (frame, labels) in tables.items():
        plans = (
            Plan(**shared, description=described.get(name, ""), seed=seed, audit=True)
            for seed in options.seeds
        )
        results = [simulate(frame, labels, plan, stores=stores) for plan in plans]
        print("|", " | ".join([name, *figures(results)]), "|", flush=True)


if __name__ == "__main__":
    main()
