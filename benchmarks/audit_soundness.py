"""Count false certificates, through the real loop, with the truth one row past the limit.

python -m benchmarks.audit_soundness [--claim recall]
"""

import argparse
import sys

from scipy.stats import binomtest

from rowcall.learning.audit.betting import RISK
from tests.learning import audit_scenarios, recall_scenarios

CLAIMS = {"accuracy": audit_scenarios, "recall": recall_scenarios}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=400, help="for each scenario")
    parser.add_argument("--claim", choices=CLAIMS, default="accuracy")
    options = parser.parse_args()
    runs, scenarios = options.runs, CLAIMS[options.claim]
    counts = []
    print("| Scenario | Runs | False certificates |\n| --- | ---: | ---: |")
    for scenario in scenarios.NAMES:
        counts.append(sum(scenarios.is_fooled(scenario, seed) for seed in range(runs)))
        print(
            f"| {scenario[0].upper()}{scenario[1:]} | {runs:,} | {counts[-1] / runs:.1%} |",
            flush=True,
        )
    total = runs * len(counts)
    print(f"| All | {total:,} | {sum(counts) / total:.1%} |")
    # One scenario of many can pass the risk by chance, so each gets a test and the whole does not.
    worst = binomtest(max(counts), runs, RISK, alternative="greater").pvalue
    if sum(counts) > RISK * total or worst < 0.01:
        sys.exit(f"False certificates exceed {RISK:.0%}.")


if __name__ == "__main__":
    main()
