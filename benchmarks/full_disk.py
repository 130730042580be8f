"""Fill a real disk again and again while a project is labeled, and check that nothing is lost.

    mount -t tmpfs -o size=64m tmpfs FOLDER
    python -m benchmarks.full_disk FOLDER

It takes all free space of FOLDER's file system, so give it a small one of its own.
"""

import argparse
import random
import shutil
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from tests.support.project import Project, refusal, upload
from tests.support.server import Server
from tests.support.tables import CLASSES, animals

_MOST_FREE_BYTES = 2**28


def fill(ballast: Path, spare: int) -> None:
    with suppress(OSError):
        ballast.write_bytes(bytes(shutil.disk_usage(ballast.parent).free - spare))


def run(server: Server, ballast: Path, times: int) -> Counter:
    rng, seen, given = random.Random(0), Counter(), {}
    content, truth = animals(20_000)
    api = server.client("owner", admin=True)
    project, rows = Project.create(api, content, classes=CLASSES, audit=False), iter(range(1, 9999))
    for _ in range(times):
        fill(ballast, spare=rng.choice([0, 50_000, 400_000]))
        for _ in range(40):
            row = next(rows)
            reply = project.post("/answers", answers=[{"row": row, "label": truth[row - 1]}])
            if reply.is_success:
                given[row] = truth[row - 1]
            seen["stored" if reply.is_success else refusal(reply, 503)] += 1
            time.sleep(0.05)
        if not (reply := upload(api, content, classes=CLASSES)).is_success:
            seen[f"upload: {refusal(reply, 503)}"] += 1
        assert project.get()["human_labels"] == len(given)
        ballast.unlink()
        row = next(rows)
        project.answer({row: given.setdefault(row, truth[row - 1])})
        assert project.settle()["up_to_date"], project.get()["detail"]
    assert {each["row"]: each["label"] for each in project.labels(source="human")} == given
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--times", type=int, default=10)
    options = parser.parse_args()
    if shutil.disk_usage(options.folder).free > _MOST_FREE_BYTES:
        parser.error("Choose a file system with at most 256 MB free.")
    with (
        tempfile.TemporaryDirectory() as logs,
        tempfile.TemporaryDirectory(dir=options.folder) as data,
    ):
        with Server(Path(logs), data_dir=data) as server:
            seen = run(server, Path(data, "ballast"), options.times)
        with closing(sqlite3.connect(server.database.file)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    for outcome, count in seen.most_common():
        print(count, outcome)


if __name__ == "__main__":
    main()
