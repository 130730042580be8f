"""One run of a stream method by the paper's protocol, and a log that keeps finished runs."""

import json
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.sls2.tables import BUDGET, STARTING_LABELS, TABLES, Split, split_table
from rowcall.domain.method_settings import SIMULATED_METHODS
from rowcall.learning.arrays import no_rows
from rowcall.learning.methods.base import StepInput
from rowcall.learning.methods.registry import METHODS
from rowcall.learning.methods.sls2.network import Networks
from rowcall.learning.methods.sls2.state import StreamState
from rowcall.learning.methods.sls2.training import Trainer
from tests.support.labels import known_labels

LARGE_TABLE_INTERVAL = 100
LARGE_TABLE_WINDOW = 10
TRACE_POINTS = 25


@dataclass(frozen=True)
class Run:
    balanced_accuracy: float
    answers: int
    self_labels: int
    wrong_self_labels: int
    cpu_seconds: float
    trace: list[tuple[float, float, int, int]] = field(default_factory=list)
    """The share of the stream read, then balanced accuracy, self-labels and wrong ones."""


@dataclass
class TracingTrainer(Trainer):
    """Looks on from inside a round, since the last round reads the whole rest of the stream."""

    split: Split
    trace: list[tuple[float, float, int, int]]

    def update_if_due(self, networks: Networks, state: StreamState) -> None:
        super().update_if_due(networks, state)
        read = state.position / len(self.split.truth)
        if not self.trace or int(read * TRACE_POINTS) > int(self.trace[-1][0] * TRACE_POINTS):
            supports = networks.supports(self.split.test.dense).mean(axis=0)
            wrong = int((state.self_labels != self.split.truth[state.self_rows]).sum())
            accuracy = self.split.balanced_accuracy(supports)
            self.trace.append((read, accuracy, len(state.self_rows), wrong))


def published_settings(table: str, method: str = "sls2") -> dict[str, Any]:
    settings = {"starting_labels": STARTING_LABELS, "budget": BUDGET}
    if method == "sls2":
        settings["tau"] = TABLES[table].tau
    if TABLES[table].is_large:
        settings["update_every"] = LARGE_TABLE_INTERVAL
    return settings


def run_stream(split: Split, name: str, settings: dict[str, Any], traced: bool = False) -> Run:
    began, trace = time.process_time(), []
    method = METHODS[name].build(split.task, SIMULATED_METHODS[name](**settings))
    if traced:
        method.trainer = TracingTrainer(**vars(method.trainer), split=split, trace=trace)
    window = LARGE_TABLE_WINDOW if "update_every" in settings else 1
    rows, state = split.starting, {}
    while True:
        step = method.step(
            StepInput(known_labels(rows, split.truth[rows]), no_rows(), window, state)
        )
        if step.ended:
            break
        rows, state = np.append(rows, step.ask), step.state
    return Run(
        split.balanced_accuracy(step.scorer(split.test)),
        len(rows) - len(split.starting),
        len(step.self_rows),
        int((step.self_labels != split.truth[step.self_rows]).sum()),
        time.process_time() - began,
        trace,
    )


class Runs:
    """Runs that the log holds are not made again."""

    def __init__(self, data: Path, log: Path | None) -> None:
        self.data, self._log = data, log
        lines = log.read_text().splitlines() if log and log.exists() else []
        self._done = {key: Run(**run) for key, run in map(json.loads, lines)}

    def get(self, table: str, seed: int, method: str = "sls2", **changes: Any) -> Run:
        settings = published_settings(table, method) | changes
        key = json.dumps([table, seed, method, settings], sort_keys=True)
        if key not in self._done:
            split = split_table(self.data, table, seed, settings["starting_labels"])
            self._done[key] = run_stream(split, method, settings, traced=table == "wine")
            if self._log:
                with self._log.open("a") as file:
                    print(json.dumps([key, asdict(self._done[key])]), file=file)
        return self._done[key]


def mean_and_spread(runs: list[Run]) -> str:
    scores = [run.balanced_accuracy for run in runs]
    return f"{np.mean(scores):.3f}" + (f" ± {np.std(scores, ddof=1):.3f}" if runs[1:] else "")


def wrong_share(runs: list[Run]) -> str:
    given = sum(run.self_labels for run in runs)
    return f"{sum(run.wrong_self_labels for run in runs) / given:.1%}" if given else "none"


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
