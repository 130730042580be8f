"""Results as text and as a plot."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from rowcall.domain.errors import InvalidInput, listed
from rowcall.simulation.plan import Comparison, Plan, Result, Search

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_STANDINGS = 12
PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def describe(comparison: Comparison) -> str:
    parts = [_summary(result) for result in comparison.results]
    return "\n\n".join([*parts, _side_by_side(comparison)] if len(parts) > 1 else parts)


def _summary(result: Result) -> str:
    lines = [
        f"{result.method} on {result.rows:,} rows, in {result.seconds:.1f} s. {result.stopped}",
        f"Human labels: {result.human_labels:,}",
    ]
    if search := result.search:
        lines.append(f"Found: {search.found:,} of {search.class_rows:,} ({search.recall:.2%})")
        if search.labels_to_target:
            lines.append(f"Human labels until the target was found: {search.labels_to_target:,}")
    else:
        lines.append(f"Self-labels: {result.self_labels:,} ({result.wrong_self_labels:,} wrong)")
        lines.append(f"Table accuracy: {result.table_accuracy:.2%}")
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


def write_plot(comparison: Comparison, plan: Plan, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import PercentFormatter

    figure = Figure(figsize=(7, 4.2), dpi=150, layout="constrained")
    axes, first = figure.subplots(), comparison.results[0]
    if first.search:
        _plot_recall(axes, first, first.search)
    else:
        _plot_accuracy(axes, comparison.results)
    if target := plan.recall if first.search else plan.target_accuracy:
        axes.axhline(target, color="grey", linestyle="--", linewidth=1, label="Target")
    axes.set_xlabel("Human labels")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(loc="lower right")
    figure.savefig(path)


def _plot_accuracy(axes: Axes, results: list[Result]) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    for result in results:
        _plot_curve(axes, result, result.curve)
    title = f"Right labels among {results[0].rows:,} rows"
    axes.set(title=title, ylabel="Table accuracy", xscale="log")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())


def _plot_recall(axes: Axes, result: Result, search: Search) -> None:
    curve = [(0, 0.0), *search.curve, (result.human_labels, search.recall)]
    _plot_curve(axes, result, curve, drawstyle="steps-post")
    last = min(result.human_labels, result.rows)
    axes.plot([0, last], [0, last / result.rows], linestyle=":", label="Random order")
    title = f"Finding {search.class_rows:,} rows among {result.rows:,}"
    axes.set(title=title, ylabel="Share found")


def _plot_curve(
    axes: Axes, result: Result, curve: list[tuple[int, float]], drawstyle: str = "default"
) -> None:
    name = result.method + (f", certified at {result.human_labels:,}" if result.certificate else "")
    points = zip(*curve, strict=True)
    axes.plot(*points, label=name, marker="o", markevery=[-1], drawstyle=drawstyle)
