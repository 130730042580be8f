"""Wine with other budgets, and from starting models that were stopped early."""

from pathlib import Path
from statistics import mean

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.sls2.runs import TRACE_POINTS, Run, Runs, mean_and_spread, print_row, wrong_share
from benchmarks.sls2.tables import Split, split_table
from rowcall.domain.method_settings.sls2 import Sls2Settings
from rowcall.learning.methods.sls2 import Sls2

BUDGETS = (0.1, 0.2, 0.3, 0.4, 0.5)
STARTING_ACCURACIES = (0.15, 0.2, 0.25, 0.3, 0.35, 0.4)
FIT_STEPS = np.unique(np.geomspace(1, 400, 24).astype(int)).tolist()
FEWEST_SELF_LABELS = 20
"""Over all seeds. A share of fewer is noise, and is not drawn."""

Sweep = dict[float, list[Run]]


def sweep(runs: Runs, seeds: int, plot: Path) -> None:
    by_budget = {
        budget: [runs.get("wine", seed, budget=budget) for seed in range(seeds)]
        for budget in BUDGETS
    }
    _print("Budget", by_budget)
    by_start: Sweep = {accuracy: [] for accuracy in STARTING_ACCURACIES}
    for seed in range(seeds):
        for accuracy, steps in _steps_to_reach(split_table(runs.data, "wine", seed)).items():
            by_start[accuracy].append(runs.get("wine", seed, fit_steps=steps))
    _print("Starting accuracy", by_start)

    figure = Figure(figsize=(10, 6.6), dpi=110, layout="constrained")
    figure.suptitle(f"SLS2 on wine, mean of {seeds} seeds")
    upper, lower = figure.subplots(2, 2, sharex=True)
    _draw(*upper, "Budget", by_budget)
    _draw(*lower, "Starting accuracy", by_start)
    for axes in lower:
        axes.set_xlabel("Stream read")
    figure.savefig(plot)


def _steps_to_reach(split: Split) -> dict[float, int]:
    """As in the paper, the first fit stops once its held-out accuracy reaches each level."""
    found: dict[float, int] = {}
    for steps in FIT_STEPS:
        trainer = Sls2(split.task, Sls2Settings(fit_steps=steps)).trainer
        networks = trainer.fit(split.starting, split.truth[split.starting])
        accuracy = split.balanced_accuracy(networks.supports(split.test.dense).mean(axis=0))
        found = {level: steps for level in STARTING_ACCURACIES if level <= accuracy} | found
        if len(found) == len(STARTING_ACCURACIES):
            break
    return dict.fromkeys(STARTING_ACCURACIES, FIT_STEPS[-1]) | found


def _print(title: str, swept: Sweep) -> None:
    print_row(title, "At the start", "At the end", "Answers", "Self-labels", "Wrong")
    for value, runs in swept.items():
        print_row(
            value,
            f"{mean(run.trace[0][1] for run in runs):.3f}",
            mean_and_spread(runs),
            f"{mean(run.answers for run in runs):,.0f}",
            f"{mean(run.self_labels for run in runs):,.0f}",
            wrong_share(runs),
        )


def _draw(left: Axes, right: Axes, title: str, swept: Sweep) -> None:
    read = np.linspace(0, 1, TRACE_POINTS + 1)
    colours = colormaps["viridis"](np.linspace(0.9, 0, len(swept)))
    for colour, (value, runs) in zip(colours, swept.items(), strict=True):
        traces = [np.transpose(run.trace) for run in runs]
        accuracy, given, wrong = np.sum(
            [[np.interp(read, trace[0], series) for series in trace[1:]] for trace in traces],
            axis=0,
        )
        left.plot(read, accuracy / len(runs), color=colour, label=value)
        shown = given >= FEWEST_SELF_LABELS
        right.plot(read[shown], wrong[shown] / given[shown], color=colour)
    left.set_ylabel("Balanced accuracy, held out")
    left.legend(title=title, ncols=3, fontsize="small")
    right.set(ylabel="Wrong share of the self-labels so far", ylim=(0, None))
    right.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    for axes in (left, right):
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
