"""Time every feature through REST, the pages and the command line, with the worker running.

    python -m benchmarks.speed DATA/adult.csv.gz 10000 1000000 5000x1000 20000x15x200

A table is a file whose last column holds the true labels, or the ROWS[xCOLUMNS[xCLASSES]] of a
generated one. Each gets a new server. It reads /proc, so it needs Linux.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.label_screen import label_screen
from benchmarks.timing import Figures, database_mb, generated, lease_and_answer, peak_mb, seconds
from tests.support.postgres import running_postgres
from tests.support.project import Project, ok, upload
from tests.support.server import Server, wait_for

_MOST_XLSX_CELLS = 2_000_000


class Run:
    def __init__(self, server: Server, table: pd.DataFrame, answers: int) -> None:
        self.server, self.answers = server, answers
        self.api = server.client("owner", admin=True)
        self.truth = table.iloc[:, -1].tolist()
        self.cells = table.iloc[:, :-1]
        self.content = self.cells.to_csv(index=False).encode()

    def upload(self, content: bytes) -> Project:
        reply = upload(self.api, content, classes=sorted(set(self.truth)), seed=0, audit=False)
        return Project(self.api, ok(reply).json()["id"])

    def importing(self) -> Figures:
        self.small = self.upload(self.cells.head(2000).to_csv(index=False).encode())
        for _ in range(3):  # The worker has then loaded its libraries.
            self.small.work(20, self.truth)
        self.small.settle()
        return {"upload to the first row, s": seconds(self.upload_and_lease)}

    def upload_and_lease(self) -> None:
        self.project = self.upload(self.content)
        wait_for(lambda: self.project.lease(1), "the first row", 600)

    def labeling(self) -> Figures:
        project, figures = self.project, {}
        for first in range(1, self.answers + 1, 10_000):
            rows = range(first, min(first + 10_000, self.answers + 1))
            project.answer({row: self.truth[row - 1] for row in rows})
        ten = [project.join(self.server, f"annotator{n}") for n in range(10)]
        self.settle()
        for team in ([project], ten):
            figures |= lease_and_answer(
                team, self.truth, 300, f"lease and answer, {len(team)} at once"
            )
        repeats = 3 if len(self.truth) <= 100_000 else 1
        rounds = sorted(self.one_round() for _ in range(repeats))
        names = ("an answer to a fresh queue, s", "an answer to every row rescored, s")
        return figures | dict(zip(names, rounds[repeats // 2], strict=True))

    def one_round(self) -> tuple[float, float]:
        before, rows = self.settle()["round"], self.project.lease(1)
        began = time.perf_counter()
        self.project.answer({row: self.truth[row - 1] for row in rows})
        wait_for(lambda: self.project.get()["round"] > before, "a round", 600)
        refreshed = time.perf_counter() - began
        self.settle()
        return refreshed, time.perf_counter() - began

    def pulling(self) -> Figures:
        project, formats = self.project, ["csv", "parquet", "jsonl"]
        formats += ["xlsx"] * (self.cells.size <= _MOST_XLSX_CELLS)
        unseen = (
            self.cells.head(min(1000, 200_000 // self.cells.shape[1]))
            .astype(str)
            .to_dict("records")
        )
        return {
            "pull all labels, s": seconds(self.pull_labels, 3),
            **{
                f"export {each}, s": seconds(
                    partial(self.fetch, f"{project.path}/export?format={each}")
                )
                for each in formats
            },
            "predict 1 row, s": seconds(lambda: ok(project.post("/predict", rows=unseen[:1])), 3),
            "predict 1,000 rows (200 wide ones), s": seconds(
                lambda: ok(project.post("/predict", rows=unseen)), 3
            ),
        }

    def pull_labels(self) -> None:
        """It keeps no page, or this process's garbage collector would be timed too."""
        page = self.project.get("/labels", limit=10_000)
        while page["next_cursor"]:
            page = self.project.get("/labels", limit=10_000, cursor=page["next_cursor"])

    def forms(self) -> Figures:
        url, password = self.server.url, "a benchmark's password"
        link = ok(self.api.post("/users", json={"name": "visitor"})).json()["link"]
        file, login = (
            {"file": ("table.csv", self.content)},
            {"name": "visitor", "password": password},
        )
        with self.server.client("visitor") as visitor:
            assert visitor.post(link, data=login).is_redirect
            sign_in = seconds(lambda: visitor.post(f"{url}/login", data=login).headers["location"])
        return {
            "sign in, s": sign_in,
            "upload to the preview, s": seconds(
                lambda: ok(self.api.post(f"{url}/projects/new", files=file))
            ),
        }

    def pages(self) -> Figures:
        last_row = self.cells.iloc[-1].astype(str)
        paths = {
            "Overview": [""],
            "Label": ["/label"],
            "Rows": ["/rows"],
            "Rows, filtered and sorted": ["/rows?source=predicted&sort=confidence"],
            "Rows, the slowest of five searches": [
                f"/rows?search={text}&sort=confidence"
                for text in ("nowhere", *last_row.iloc[[0, 1, 2, -1]])
            ],
            "Review": ["/review"],
        }
        page = f"{self.server.url}{self.project.path}"
        return {
            f"{name}, ms": 1000 * max(seconds(partial(self.fetch, page + path), 3) for path in some)
            for name, some in paths.items()
        }

    def background_jobs(self) -> Figures:
        project = self.project

        def until_done(path: str, is_running: Callable[[], bool]) -> float:
            began = time.perf_counter()
            ok(project.post(path))
            wait_for(lambda: not is_running(), path, 600)
            return time.perf_counter() - began

        figures = {
            "draw the map, s": until_done("/map", lambda: project.get("/map")["drawing"]),
            "look for doubted labels, s": until_done(
                "/review", lambda: not project.get()["up_to_date"]
            ),
        }
        began = time.perf_counter()
        ok(project.post("/rows", rows=self.cells.head(100).astype(str).to_dict("records")))
        self.settle()
        return figures | {"append 100 rows, to every row rescored, s": time.perf_counter() - began}

    def beside_a_neighbour(self) -> Figures:
        """A small project is labeled while the large one is imported again, and trains."""
        figures = {"database, MB": database_mb(self.server.database)}
        self.project.answer({1: self.truth[1]})
        self.upload(self.content)
        busy = lease_and_answer([self.small], self.truth, 100, "lease and answer beside an import")
        return figures | busy

    def processes(self) -> Figures:
        server = self.server
        figures = {
            "web process at its peak, MB": peak_mb(server.process.pid),
            "worker at its peak, MB": peak_mb(server.worker().pid),
        }
        server.kill()
        self.cells.assign(truth=self.truth).to_csv(server.folder / "labeled.csv", index=False)
        simulation = ("labeled.csv", "--label-column=truth", "--initial=200", "--budget=40")
        if server.database.file:
            figures["rowcall backup, s"] = self.command("backup", "copy.db")
            figures["rowcall restore, s"] = self.command("restore", "copy.db", "--data-dir=copy")
        return figures | {
            "rowcall simulate, s": self.command("simulate", *simulation),
            "rowcall token create, s": self.command("token", "create", "owner"),
            "rowcall --help, s": self.command("--help"),
            "restart to the first page, s": seconds(
                lambda: (server.start(), self.fetch(server.url))
            ),
        }

    def command(self, *arguments: str) -> float:
        return seconds(lambda: self.server.run(*arguments).check_returncode())

    def fetch(self, url: str) -> None:
        ok(self.api.get(url))

    def settle(self) -> dict:
        return wait_for(
            lambda: (now := self.project.get())["up_to_date"] and now, "the worker", 900
        )


def measure(table: pd.DataFrame, options: argparse.Namespace) -> Figures:
    with (
        running_postgres(durable=True)
        if options.postgres
        else nullcontext(lambda: None) as new_url,
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder), database_url=new_url()) as server,
    ):
        run = Run(server, table, options.answers)
        figures = run.importing() | run.labeling() | run.pulling() | run.pages()
        figures |= run.forms() | run.background_jobs()
        if options.browser:
            figures |= label_screen(server, table)
        return figures | run.beside_a_neighbour() | run.processes()


def load(name: str) -> pd.DataFrame:
    if name.replace("x", "").isdecimal():
        return generated(*map(int, name.split("x")))
    table = pd.read_csv(name, dtype=str, keep_default_na=False)
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+")
    parser.add_argument("--answers", type=int, default=1000, help="given before the timing starts")
    parser.add_argument("--browser", action="store_true", help="also time the Label screen")
    parser.add_argument("--postgres", action="store_true", help="on a throw-away PostgreSQL")
    options = parser.parse_args()
    columns = {
        Path(name).name.split(".")[0]: measure(load(name), options) for name in options.tables
    }
    print("| | " + " | ".join(columns) + " |\n| --- |" + " ---: |" * len(columns))
    for name, values in pd.DataFrame(columns).iterrows():
        cells = ["" if pd.isna(v) else f"{v:,.0f}" if v >= 100 else f"{v:.3g}" for v in values]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
