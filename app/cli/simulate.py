"""`rowcall simulate`: how a method would do on a table whose labels are all known."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from app.simulation.plan import Plan, Result


class _Option(click.Option):
    """Also read from ROWCALL_<NAME>."""

    def __init__(self, flags: list[str], **details: Any) -> None:
        name = flags[0].removeprefix("--").replace("-", "_").upper()
        super().__init__(flags, envvar=f"ROWCALL_{name}", show_envvar=True, **details)


_option = partial(click.option, cls=_Option)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_option("--label-column", required=True, help="The column with every row's true class.")
@_option("--method", help="The method to run. By default, that of a new project.")
@_option("--seed", type=int, help="Makes the run repeatable. Default: 0.")
@_option("--initial", type=int, help="Start from this many stratified labels.")
@_option("--budget", type=float, help="Answers after the starting labels: a count or a share.")
@_option("--test-share", type=float, help="The share of rows to hold out for scoring.")
@_option("--target-accuracy", type=float, help="Stop once this share of the table is right.")
@_option("--batch", type=int, help="Rows asked and answered in each round.")
@_option("--set", "pairs", multiple=True, metavar="NAME=VALUE", help="A setting of the method.")
@_option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def simulate(
    file: Path, label_column: str, pairs: tuple[str, ...], as_json: bool, **options: Any
) -> None:
    """Replay a fully labeled FILE, with its labels as the annotator."""
    plan = _plan(pairs, options)
    result = _run(file, label_column, plan)
    click.echo(result.model_dump_json(exclude_none=True) if as_json else _describe(result))


def _plan(pairs: tuple[str, ...], options: dict[str, Any]) -> "Plan":
    from pydantic import ValidationError

    from app.domain.errors import InvalidInput, explain, listed
    from app.simulation.plan import Plan

    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise InvalidInput(f"--set takes NAME=VALUE, as in tau=0.8, not {listed(malformed)}.")
    given = {name: value for name, value in options.items() if value is not None}
    try:
        plan = Plan(settings=dict(pair.split("=", 1) for pair in pairs), **given)
    except ValidationError as error:
        raise InvalidInput(explain(error.errors())) from error
    plan.method_settings()  # Refuses a wrong setting before the file is read.
    return plan


def _run(file: Path, label_column: str, plan: "Plan") -> "Result":
    from tqdm import tqdm

    from app.simulation import run
    from app.simulation.labeled_file import read_labeled

    frame, labels = read_labeled(file, label_column)
    with tqdm(desc=plan.method, unit=" labels", leave=False) as bar:

        def show(given: int, most: int, accuracy: float) -> None:
            bar.total = most
            bar.set_postfix_str(f"{accuracy:.1%} right", refresh=False)
            bar.update(given - bar.n)

        return run.simulate(frame, labels, plan, show)


def _describe(result: "Result") -> str:
    lines = [
        f"{result.method} on {result.rows:,} rows, in {result.seconds:.1f} s. {result.stopped}",
        f"Human labels: {result.human_labels:,}",
        f"Self-labels: {result.self_labels:,} ({result.wrong_self_labels:,} wrong)",
        f"Table accuracy: {result.table_accuracy:.2%}",
    ]
    if result.test_balanced_accuracy is not None:
        lines.append(f"Balanced accuracy on held-out rows: {result.test_balanced_accuracy:.2%}")
    return "\n".join(lines)
