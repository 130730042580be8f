"""Time the main job over REST, with the worker running.

    python -m benchmarks.speed DATA/adult.csv.gz

The file's last column holds the true labels, which answer the queue.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from app.domain.method_settings import DEFAULT_METHOD
from tests.support.project import Project, ok, upload
from tests.support.server import Server, wait_for

Figures = dict[str, float]


def seconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def lease_and_answer(team: list[Project], truth: list[str], total: int) -> list[float]:
    """Each annotator takes a row and answers it, with no pause. Waiting for a row counts."""

    def one(project: Project) -> None:
        (row,) = wait_for(lambda: project.lease(1), "a row")
        project.answer({row: truth[row - 1]})

    def work(project: Project) -> list[float]:
        return [seconds(lambda: one(project)) for _ in range(total // len(team))]

    with ThreadPoolExecutor(len(team)) as pool:
        return [each for times in pool.map(work, team) for each in times]


def main_job(server: Server, table: pd.DataFrame, method: str) -> Figures:
    truth = table.iloc[:, -1].tolist()
    content = table.iloc[:, :-1].to_csv(index=False).encode()
    api, figures = server.client("owner", admin=True), {}
    began = time.perf_counter()
    reply = upload(api, content, classes=sorted(set(truth)), method=method, seed=0, audit=False)
    project = Project(api, ok(reply).json()["id"])
    wait_for(lambda: project.lease(1), "the first row", 600)
    figures["upload to first row, s"] = time.perf_counter() - began
    while project.get()["human_labels"] < 200:
        project.work(20, truth)
    for team in ([project], [project.join(server, f"annotator{n}") for n in range(10)]):
        project.settle()
        times = lease_and_answer(team, truth, 100)
        for share in (50, 95):
            name = f"lease and answer, {len(team)} at once, p{share}, ms"
            figures[name] = 1000 * float(np.percentile(times, share))
    project.settle()
    figures["whole round, s"] = median(
        seconds(lambda: (project.work(5, truth), project.settle())) for _ in range(5)
    )
    figures["pull all labels, s"] = seconds(project.labels)
    figures["CSV export, s"] = seconds(lambda: ok(project.request("GET", "/export")))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--method", default=DEFAULT_METHOD)
    options = parser.parse_args()
    table = pd.read_csv(options.file, dtype=str, keep_default_na=False)
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        main_job(server, table.sample(1000, random_state=0), options.method)  # Starts the worker.
        figures = main_job(server, table, options.method)
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
