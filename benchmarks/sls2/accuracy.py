"""The paper's table of results and its ablation, each beside the published figures."""

from statistics import mean

from benchmarks.sls2.runs import Runs, mean_and_spread, print_row, wrong_share
from benchmarks.sls2.tables import TABLES

ABLATION_STARTS = (100, 500, 1_000)
PUBLISHED_ABLATION = {
    "": (0.415, 0.432, 0.451),
    "prior_filter": (0.375, 0.443, 0.450),
    "lambda_reduction": (0.375, 0.426, 0.446),
    "self_labeling": (0.417, 0.442, 0.446),
    "bootstrap": (0.392, 0.432, 0.446),
}


def published_table(runs: Runs, names: list[str], small_seeds: int, large_seeds: int) -> None:
    heads = ["SLS2", "Published", "Answers", "Self-labels", "Wrong", "CPU s"]
    print_row("Table", "Seeds", *heads, "`random`", "Published", "Answers")
    for name in names:
        table = TABLES[name]
        seeds = range(large_seeds if table.is_large else small_seeds)
        ours = [runs.get(name, seed) for seed in seeds]
        random = [runs.get(name, seed, "random") for seed in seeds]
        print_row(
            name,
            len(seeds),
            mean_and_spread(ours),
            f"{table.published_sls2:.3f}",
            f"{mean(run.answers for run in ours):,.0f}",
            f"{mean(run.self_labels for run in ours):,.0f}",
            wrong_share(ours),
            f"{mean(run.cpu_seconds for run in ours):.0f}",
            mean_and_spread(random),
            f"{table.published_random:.3f}",
            f"{mean(run.answers for run in random):,.0f}",
        )


def ablation(runs: Runs, seeds: int) -> None:
    print_row("Switched off", *(f"{start:,} starting labels" for start in ABLATION_STARTS))
    for switch, published in PUBLISHED_ABLATION.items():
        off, cells = {switch: False} if switch else {}, []
        for start, theirs in zip(ABLATION_STARTS, published, strict=True):
            ours = [runs.get("wine", seed, starting_labels=start, **off) for seed in range(seeds)]
            cells.append(f"{mean_and_spread(ours)} ({theirs:.3f})")
        print_row(f"`{switch}`" if switch else "Nothing", *cells)
