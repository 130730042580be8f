"""Results as text and as a plot."""

import os
from pathlib import Path

from rowcall.domain.errors import InvalidInput, listed
from rowcall.simulation.plan import Comparison, Result

MOST_STANDINGS = 12
PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def describe(comparison: Comparison) -> str:
    parts = [_summary(result) for result in comparison.results]
    return "\n\n".join([*parts, _side_by_side(comparison)] if len(parts) > 1 else parts)


def _summary(result: Result) -> str:
    lines = [
        f"{result.method} on {result.rows:,} rows, in {result.seconds:.1f} s. {result.stopped}",
        f"Human labels: {result.human_labels:,}",
        f"Self-labels: {result.self_labels:,} ({result.wrong_self_labels:,} wrong)",
        f"Table accuracy: {result.table_accuracy:.2%}",
    ]
    if result.certificate:
        lines.insert(2, f"Of those, in the last audit: {result.certificate.audited_rows:,}")
    if result.test_balanced_accuracy is not None:
        lines.append(f"Balanced accuracy on held-out rows: {result.test_balanced_accuracy:.2%}")
    return "\n".join([*lines, result.note] if result.note else lines)


def _side_by_side(comparison: Comparison) -> str:
    methods = [result.method for result in comparison.results]
    spacing = len(comparison.standings) // MOST_STANDINGS + 1
    table = [["Human labels", *methods]]
    for standing in comparison.standings[::-spacing][::-1]:
        known = standing.table_accuracy
        cells = [f"{known[name]:.2%}" if name in known else "stopped" for name in methods]
        table.append([f"{standing.human_labels:,}", *cells])
    widths = [max(12, len(name) + 2) for name in methods]
    lines = ["".join(map(str.rjust, row, [12, *widths], strict=True)) for row in table]
    return "\n".join(["Table accuracy at equal numbers of human labels:", *lines])


def check_plot_path(path: Path) -> None:
    """Before a run that may take minutes."""
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise InvalidInput(f"The plot's name must end in one of {listed(PLOT_SUFFIXES)}.")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InvalidInput(f"The plot cannot be written in {path.parent}. Choose another folder.")


def write_plot(comparison: Comparison, target: float | None, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

    figure = Figure(figsize=(7, 4.2), dpi=150, layout="constrained")
    axes = figure.subplots()
    for result in comparison.results:
        name = result.method
        if result.certificate:
            name += f", certified at {result.human_labels:,}"
        axes.plot(*zip(*result.curve, strict=True), label=name, marker="o", markevery=[-1])
    if target:
        axes.axhline(target, color="grey", linestyle="--", linewidth=1, label="Target")
    title = f"Right labels among {comparison.results[0].rows:,} rows"
    axes.set(title=title, xlabel="Human labels", ylabel="Table accuracy", xscale="log")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right")
    figure.savefig(path)
