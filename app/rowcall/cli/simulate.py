"""`rowcall simulate`: how methods would do on a table whose labels are all known."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    import pandas as pd

    from rowcall.learning.arrays import Ints
    from rowcall.simulation.plan import Plan, Result


class _Option(click.Option):
    """Also read from ROWCALL_<NAME>."""

    def __init__(self, flags: list[str], **details: Any) -> None:
        name = flags[0].removeprefix("--").replace("-", "_").upper()
        super().__init__(flags, envvar=f"ROWCALL_{name}", show_envvar=True, **details)


_option = partial(click.option, cls=_Option)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@_option("--label-column", required=True, help="The column with every row's true class.")
@_option("--suggestion-column", help="A column with another model's guesses, for auto.")
@_option("--suggestion-confidence-column", help="A column with their confidence, from 0 to 1.")
@_option("--method", "methods", multiple=True, help="A method to run. Repeat it to compare.")
@_option("--compare", is_flag=True, help="Run every method that a project can use.")
@_option("--audit", is_flag=True, help="Go on to a certificate, as a live project does.")
@_option("--seed", type=int, help="Makes the run repeatable. Default: 0.")
@_option("--initial", type=int, help="Start from this many stratified labels.")
@_option("--budget", type=float, help="Answers after the starting labels: a count or a share.")
@_option("--test-share", type=float, help="The share of rows to hold out for scoring.")
@_option("--target-accuracy", type=float, help="The share of the table to get right, or to prove.")
@_option("--find", metavar="CLASS", help="Find the rows of this class, in place of labeling all.")
@_option("--recall", type=float, help="The share of that class to find, or prove. Default: 0.95.")
@_option("--description", help="One sentence on what the rows of that class are.")
@_option("--error-rate", type=float, help="The share of answers that are a random wrong class.")
@_option("--file-error-rate", type=float, help="Start from a label on every row, so many wrong.")
@_option("--second-look", type=bool, help="Ask again about likely slips. Default: true.")
@_option("--reask", is_flag=True, help="Ask again about all answers that the model doubts.")
@_option("--batch", type=int, help="Rows asked and answered in each round.")
@_option("--set", "pairs", multiple=True, metavar="[METHOD.]NAME=VALUE", help="A method's setting.")
@_option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Write a plot here.")
@_option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
def simulate(
    file: Path, label_column: str, plot: Path | None, as_json: bool, **options: Any
) -> None:
    """Replay a fully labeled FILE, with its labels as the annotator."""
    from rowcall.simulation import report
    from rowcall.simulation.labeled_file import read_labeled
    from rowcall.simulation.plan import Comparison

    plans = _plans(**options)
    if plot:
        report.check_plot_path(plot)
    frame, labels = read_labeled(file, label_column, plans[0].suggestion_columns)
    comparison = Comparison.of([_run(frame, labels, plan) for plan in plans])
    shown = comparison if len(plans) > 1 else comparison.results[0]
    click.echo(shown.model_dump_json(exclude_none=True) if as_json else report.describe(comparison))
    if plot:
        report.write_plot(comparison, plans[0], plot)


def _plans(
    methods: tuple[str, ...], compare: bool, pairs: tuple[str, ...], **options: Any
) -> list[Plan]:
    from pydantic import ValidationError

    from rowcall.domain.errors import InvalidInput, explain
    from rowcall.domain.method_settings import DEFAULT_METHOD, PROJECT_METHODS
    from rowcall.simulation.plan import Plan

    names = [*methods, *(PROJECT_METHODS if compare else ())] or [DEFAULT_METHOD]
    given = {name: value for name, value in options.items() if value is not None}
    try:
        plans = [
            Plan(method=name, settings=settings, **given)
            for name, settings in _settings(names, pairs).items()
        ]
    except ValidationError as error:
        raise InvalidInput(explain(error.errors())) from error
    for plan in plans:
        plan.method_settings()  # Refuses a wrong setting before the file is read.
    return plans


def _settings(methods: list[str], pairs: tuple[str, ...]) -> dict[str, dict[str, str]]:
    """By method. A setting without a method's name is for all of them."""
    from rowcall.domain.errors import InvalidInput, listed

    settings: dict[str, dict[str, str]] = {method: {} for method in methods}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        method, _, name = key.rpartition(".")
        if not equals:
            raise InvalidInput(f"--set takes NAME=VALUE, as in tau=0.8, not {listed([pair])}.")
        if method and method not in settings:
            raise InvalidInput(f"--set names {listed([method])}, but {listed(settings)} will run.")
        for each in [method] if method else settings:
            settings[each][name] = value
    return settings


def _run(frame: pd.DataFrame, labels: Ints, plan: Plan) -> Result:
    from tqdm import tqdm

    from rowcall.simulation import run

    with tqdm(desc=plan.method, unit=" labels", leave=False) as bar:

        def show(given: int, most: int, share: float) -> None:
            bar.total = most
            bar.set_postfix_str(f"{share:.1%} {'found' if plan.find else 'right'}", refresh=False)
            bar.update(given - bar.n)

        return run.simulate(frame, labels, plan, show)
