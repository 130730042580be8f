"""Count the answers to a certificate, and hold the Overview's ranges against the truth on the way.

    python -m benchmarks.audit_cost DATA/pendigits.csv.gz DATA/mushroom.csv.gz [--error-rate 0.05]

Each file's true labels are in the column `label`. A run takes up to 10,000 rows and no labels.
The answers left can be judged only in runs that reach their certificate.
"""

import argparse
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import mean, median

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.label_cost import sampled_table
from rowcall.domain.audit import Outlook
from rowcall.domain.method_settings import PROJECT_METHODS
from rowcall.domain.nouns import State
from rowcall.learning.arrays import Ints
from rowcall.learning.audit.outlook import RANGE_DUE
from rowcall.learning.features.names import NamedClass
from rowcall.learning.loop import Loop, LoopState
from rowcall.learning.methods.registry import METHODS
from rowcall.learning.task import Guesses, Task
from rowcall.simulation.annotators import Annotators, file_labels
from rowcall.simulation.plan import Plan
from rowcall.simulation.run import FIRST_BATCH, next_batch, suggested

CHECKPOINTS = (20, 40, 60, 100, 150, 250, 400, 700, 1200)
AUDIT_BATCH = 10


@dataclass(frozen=True)
class Checkpoint:
    answers: int
    outlook: Outlook
    accuracy: float


@dataclass
class Run:
    checkpoints: list[Checkpoint] = field(default_factory=list)
    certified_at: int | None = None
    accuracy: float = 0
    """The true one, when it was last measured."""


def follow(task: Task, truth: Ints, plan: Plan, most: int, guesses: list[Guesses]) -> Run:
    loop, goal = Loop(task, METHODS[plan.method], plan.method_settings()), plan.goal
    people = Annotators(
        task, truth, plan.error_rate, file_labels(task, truth, plan.file_error_rate), guesses
    )
    run, state, due = Run(), LoopState(), list(CHECKPOINTS)
    while True:
        given, known = people.total, people.known
        batch = next_batch(given) if given else FIRST_BATCH
        outcome = loop.advance(known, state, max(batch, FIRST_BATCH), goal)
        if outcome.certificate or (due and given >= due[0]):
            due = [count for count in due if count > given]
            labels = np.concatenate([scores.labels for scores in loop.score(outcome)])
            labels[known.rows] = known.labels
            run.accuracy = float((labels == truth).mean())
            if outcome.certificate:
                run.certified_at = given
            else:
                run.checkpoints.append(Checkpoint(given, outcome.outlook, run.accuracy))
        if given >= most or not len(outcome.ask):
            return run
        people.answer(outcome.ask[: AUDIT_BATCH if outcome.phase == State.AUDITING else batch])
        state = outcome.state


def made_up(task: Task, truth: Ints, error_rate: float, share: float) -> Guesses:
    """For the first rows of the table, which is shuffled."""
    given = file_labels(task, truth, error_rate)[np.arange(round(share * len(truth)))]
    return Guesses(given.rows, given.labels, np.full(len(given), np.nan))


def figures(runs: list[Run]) -> list[str]:
    """A range that is due and missing counts as a miss."""
    holds, widths, left_holds, left_ratios = [], [], [], []
    for run in runs:
        for point in run.checkpoints:
            low, high = point.outlook.accuracy_low, point.outlook.accuracy_high
            if low is not None and high is not None:
                holds.append(bool(low <= point.accuracy <= high))
                widths += [100 * (high - low)] * (point.answers >= RANGE_DUE)
            elif point.answers >= RANGE_DUE:
                holds.append(False)
            fewest, most = point.outlook.answers_left_low, point.outlook.answers_left_high
            if run.certified_at and fewest and most:
                left_holds.append(fewest <= run.certified_at - point.answers <= most)
                left_ratios.append(most / fewest)
    return [_share(holds), _median(widths), _share(left_holds), _median(left_ratios)]


def _share(holds: list[bool]) -> str:
    return f"{mean(holds):.0%} of {len(holds)}" if holds else "-"


def _median(values: list[float]) -> str:
    return f"{median(values):.1f}" if values else "-"


def _print(cells: Iterable[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--method", default="auto", choices=PROJECT_METHODS)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--target", type=float, default=0.95)
    parser.add_argument("--most", type=int, default=3_000, help="answers at which a run is cut off")
    parser.add_argument("--error-rate", type=float, default=0)
    parser.add_argument("--file-error-rate", type=float)
    parser.add_argument("--suggestion-column")
    parser.add_argument("--suggestion-confidence-column")
    parser.add_argument("--suggestion-error-rate", type=float, help="of made-up suggestions")
    parser.add_argument("--suggested-share", type=float, default=1, help="of rows that get one")
    options = parser.parse_args()
    print(
        "| Table | Certified at | Lowest true accuracy | Accuracy in its range | Median width "
        "| Answers left in their range | Median high over low |\n| --- |" + " ---: |" * 6
    )
    plan = Plan(
        method=options.method,
        audit=True,
        target_accuracy=options.target,
        error_rate=options.error_rate,
        file_error_rate=options.file_error_rate,
        suggestion_column=options.suggestion_column,
        suggestion_confidence_column=options.suggestion_confidence_column,
    )
    every = []
    for path in options.files:
        runs = []
        for seed in options.seeds:
            with threadpool_limits(1):
                frame, labels = sampled_table(path, seed, plan.suggestion_columns)
                classes, truth = list(map(NamedClass, labels.categories)), labels.codes.astype(int)
                guesses = suggested(frame, labels.categories, plan)
                frame = frame.drop(columns=plan.suggestion_columns)
                pool = METHODS[options.method].embedded_pool(frame, seed, classes)
                task = Task(pool, len(classes), seed)
                if (wrong := options.suggestion_error_rate) is not None:
                    guesses.append(made_up(task, truth, wrong, options.suggested_share))
                runs.append(follow(task, truth, plan, options.most, guesses))
        costs = " / ".join(f"{run.certified_at:,}" if run.certified_at else "-" for run in runs)
        _print(
            [
                path.name.split(".")[0],
                costs,
                f"{min(run.accuracy for run in runs):.1%}",
                *figures(runs),
            ]
        )
        every += runs
    _print(["All", "", "", *figures(every)])


if __name__ == "__main__":
    main()
