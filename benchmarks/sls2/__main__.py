"""Check SLS2 against its paper.

    python -m benchmarks.sls2 {table,ablation,sweeps,speed} DATA [--seeds N] [--log RUNS.jsonl]
    python -m benchmarks.sls2 scaling

DATA holds NAME.csv.gz for each table, with the class in a column `label`. Everything runs on one
thread. A log keeps each finished run, so that an interrupted or a wider study need not repeat it.
"""

import argparse
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.sls2 import accuracy, speed, sweeps
from benchmarks.sls2.runs import Runs
from benchmarks.sls2.tables import TABLES


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    studies = parser.add_subparsers(dest="study", required=True)
    table, ablation, sweep, timing = map(
        studies.add_parser, ("table", "ablation", "sweeps", "speed")
    )
    for study in (table, ablation, sweep, timing):
        study.add_argument("data", type=Path)
        study.add_argument("--seeds", type=int, default=10)
    for study in (table, ablation, sweep):
        study.add_argument("--log", type=Path)
    table.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    table.add_argument("--large-seeds", type=int, default=3)
    sweep.add_argument("--plot", type=Path, default=Path("sls2_sweeps.png"))
    scaling = studies.add_parser("scaling")
    scaling.add_argument("--rows", nargs="+", type=int, default=[5_000, 50_000, 500_000])
    scaling.add_argument("--batch", type=int, default=500)
    return parser


def main() -> None:
    given = _parser().parse_args()
    match given.study:
        case "table":
            runs = Runs(given.data, given.log)
            accuracy.published_table(runs, given.tables, given.seeds, given.large_seeds)
        case "ablation":
            accuracy.ablation(Runs(given.data, given.log), given.seeds)
        case "sweeps":
            sweeps.sweep(Runs(given.data, given.log), given.seeds, given.plot)
        case "speed":
            speed.against_authors(given.data, given.seeds)
        case "scaling":
            speed.scaling(given.rows, given.batch)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
