"""Time a table of distinct texts through a real server, from its upload to a fresh queue.

    python -m benchmarks.text_speed FILE 5000 100000 1000000

FILE's first column holds the texts, and `label` their classes. Past its end the texts come again,
each with a number added. Every size gets a new server, so its times include loading the model.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd

from tests.support.project import Project, ok, upload
from tests.support.server import Server, wait_for

LABELS, SINGLE_ANSWERS, WORKER_START = 1_000, 10, 6


def seconds_until(condition, since: float) -> float:
    wait_for(condition, "the worker", seconds=1_800)
    return time.monotonic() - since


def measure(server: Server, texts: list[str], truth: list[str]) -> str:
    api, worker = server.client("owner", admin=True), server.worker()
    time.sleep(WORKER_START)
    content = pd.DataFrame({"text": texts}).to_csv(index=False).encode()
    began = time.monotonic()
    created = upload(api, content, classes=sorted(set(truth)), audit=False)
    project = Project(api, ok(created).json()["id"])

    def is_labeled() -> bool:
        time.sleep(0.5)  # Eager polling would take a core from the worker.
        return project.get()["up_to_date"]

    def answer(count: int) -> float:
        rows, before = project.lease(count), project.get()["round"]
        project.answer({row: truth[row - 1] for row in rows})
        return seconds_until(lambda: project.get()["round"] > before, time.monotonic())

    first_row = seconds_until(lambda: project.get()["round"], began)
    labeled = seconds_until(is_labeled, began)
    project.answer(dict(enumerate(truth[:LABELS], 1)))
    relabeled = seconds_until(is_labeled, time.monotonic())
    rounds = [answer(1) for _ in range(SINGLE_ANSWERS)]
    seconds_until(is_labeled, began)
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[0])
    seconds = (first_row, labeled, relabeled, median(rounds), max(rounds))
    return " | ".join([*(f"{each:.1f} s" for each in seconds), f"{peak / 2**20:.2f} GB"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("sizes", nargs="+", type=int)
    options = parser.parse_args()
    table = pd.read_csv(options.file, dtype=str)
    print("Texts | First row | Labeled | Relabeled | Fresh queue | At worst | Worker's peak")
    for size in options.sizes:
        rows = table.iloc[[row % len(table) for row in range(size)]]
        texts = [
            text if row < len(table) else f"{text} {row // len(table)}"
            for row, text in enumerate(rows.iloc[:, 0])
        ]
        settings = {"download_models": True, "tabpfn_checkpoint": "none"}
        with tempfile.TemporaryDirectory() as folder, Server(Path(folder), **settings) as server:
            print(f"{size:,} | {measure(server, texts, rows['label'].tolist())}", flush=True)


if __name__ == "__main__":
    main()
