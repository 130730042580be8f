"""What the speed benchmarks share."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from sqlalchemy import func, select

from rowcall.db.database import Database
from tests.support.project import Project
from tests.support.server import wait_for

Figures = dict[str, float]


def seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return median(times)


def lease_and_answer(team: list[Project], truth: list[str], total: int, name: str) -> Figures:
    """Each annotator takes a row and answers it, with no pause.

    No person is that quick, so the queue can run dry. The time then spent waiting is left out.
    """

    def one(project: Project) -> float | None:
        began = time.perf_counter()
        if not (rows := project.lease(1)):
            return None
        project.answer({rows[0]: truth[rows[0] - 1]})
        return time.perf_counter() - began

    def work(project: Project) -> list[float]:
        return [wait_for(lambda: one(project), "a row", 600) for _ in range(total // len(team))]

    with ThreadPoolExecutor(len(team)) as pool:
        times = [each for some in pool.map(work, team) for each in some]
    return {
        f"{name}, p{share}, ms": 1000 * float(np.percentile(times, share)) for share in (50, 95)
    }


def peak_mb(pid: int) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def database_mb(database: Database) -> float:
    if database.file:
        return database.file.stat().st_size / 2**20
    with database.read() as session:
        return session.scalar(select(func.pg_database_size(func.current_database()))) / 2**20


def generated(rows: int, columns: int = 15, classes: int = 4) -> pd.DataFrame:
    """Numbers, categories of 5 to 500 values, a key, and last a label with overlapping classes."""
    rng = np.random.default_rng(0)
    truth, table = rng.integers(classes, size=rows), {}
    for position in range(columns - 1):
        values = rng.normal(rng.normal(size=classes)[truth] * (position < 30), 1.3)
        if position % 3 == 2:
            levels = (5, 50, 500)[position // 3 % 3]
            codes = np.clip((values + 5) / 10 * levels, 0, levels - 1).astype(int)
            table[f"kind_{position}"] = pd.Categorical.from_codes(
                codes, [f"type {n}" for n in range(levels)]
            )
        else:
            table[f"size_{position}"] = (100 * values + 500).round(1)
    table["reference"] = [f"R-{n:08}" for n in range(rows)]
    return pd.DataFrame(table).assign(label=[f"class {n}" for n in truth])
