"""Time rules, suggestions and the filters on Rows through REST, on generated tables.

python -m benchmarks.guess_speed 10000 1000000
"""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.timing import Figures, generated, seconds
from tests.support.project import Project, ok, upload
from tests.support.server import Server, wait_for

ANSWERS, MANY_RULES = 1_000, 50
VALUE = {"column": "kind_8", "equals": "type 250"}
EVERY_ROW = {"column": "size_0", "at_least": -10_000}


def settle(project: Project) -> None:
    wait_for(lambda: project.get()["up_to_date"], "the worker", 900)


def rules(project: Project) -> Figures:
    figures = {}
    for name, condition in (("one value", VALUE), ("every row", EVERY_ROW)):
        rule = {"conditions": [condition], "label": "class 0"}
        for step, path in (("Preview", "/rules/preview"), ("Save", "/rules")):
            send = partial(project.post, path, **rule)
            figures[f"{step} a rule on {name}"] = seconds(lambda send=send: ok(send()))
        figures[f"Then to up to date, on {name}"] = seconds(partial(settle, project))
        ok(project.request("DELETE", f"/rules/{project.get('/rules')[-1]['id']}"))
        settle(project)
    return figures


def rows(project: Project) -> Figures:
    queries = {
        "Offer rules for a row": ("/rules/offers", {"row": 1}),
        "Filter and count": ("/rows", {"where": json.dumps([VALUE])}),
        "Search and count": ("/rows", {"search": "type 25"}),
        "Group by a column": ("/groups", {"column": VALUE["column"]}),
    }
    return {
        name: seconds(partial(project.get, path, **query), 3)
        for name, (path, query) in queries.items()
    }


def one_round(project: Project, truth: pd.Series, name: str) -> Figures:
    settle(project)
    before, (row,) = project.get()["round"], project.lease(1)

    def answer_and_wait() -> None:
        project.answer({row: truth[row - 1]})
        wait_for(lambda: project.get()["round"] > before, "a round", 600)

    queue = seconds(answer_and_wait)
    return {
        f"An answer to a fresh queue, {name}": queue,
        f"An answer to every row rescored, {name}": queue + seconds(partial(settle, project)),
    }


def sources(project: Project, truth: pd.Series) -> Figures:
    figures = one_round(project, truth, "with no guesses")
    guessed = truth.where(truth.index % 5 > 0, "class 0")
    content = pd.DataFrame({"row": truth.index + 1, "label": guessed, "confidence": 0.8})
    form = {"data": {"source": "model"}, "files": {"file": content.to_csv(index=False).encode()}}
    figures["Upload a guess for every row"] = seconds(
        lambda: ok(project.request("POST", "/suggestions", **form))
    )
    for level in range(300, 300 + MANY_RULES):
        condition = VALUE | {"equals": f"type {level}"}
        ok(project.post("/rules", conditions=[condition], label="class 1"))
    return figures | one_round(project, truth, f"with those and {MANY_RULES} rules")


def measure(size: int) -> Figures:
    table = generated(size)
    truth, content = table["label"], table.drop(columns="label").to_csv(index=False).encode()
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
        api = server.client("owner", admin=True)
        created = upload(api, content, classes=sorted(set(truth)), seed=0, audit=False)
        settle(project := Project(api, ok(created).json()["id"]))
        figures = rules(project)
        project.answer({row + 1: truth[row] for row in range(ANSWERS)})
        settle(project)
        return figures | rows(project) | sources(project, truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="+")
    sizes = parser.parse_args().sizes
    found = list(map(measure, sizes))
    print("| Seconds |", " | ".join(f"{size:,} rows" for size in sizes), "|")
    print("| --- |" + " ---: |" * len(sizes))
    for name in found[0]:
        print("|", name, "|", " | ".join(f"{each[name]:.2f}" for each in found), "|")


if __name__ == "__main__":
    main()
