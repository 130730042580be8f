"""A generated table with a rare class, and a project that searches it."""

import random

from tests.support.project import Project, ok
from tests.support.tables import to_csv

CLASSES = ["fine", "fraud"]


def charges(count=600, *, frauds=24, seed=0, first_id=0, labeled=None):
    """A CSV whose frauds are large and far away, and its true labels.

    With `labeled`, it has a `label` column that is filled in for that many rows.
    """
    rng = random.Random(seed)
    chosen = set(rng.sample(range(count), frauds))
    truth, rows = ["fraud" if at in chosen else "fine" for at in range(count)], []
    for at, label in enumerate(truth):
        numbers = [f"{rng.gauss(4 * (label == 'fraud'), 1):.3f}" for _ in range(2)]
        row = [f"C-{first_id + at:06}", *numbers, rng.choice(["shop", "web", "phone"])]
        rows.append(row if labeled is None else [*row, label if at < labeled else ""])
    header = ["ref", "amount", "distance", "channel"] + ["label"] * (labeled is not None)
    return to_csv(header, rows), truth


def search(api, content, recall=0.8, **settings):
    find = {"class": "fraud", "recall": recall}
    return Project.create(api, content, classes=CLASSES, id_column="ref", find=find, **settings)


def change(project, **changes):
    return ok(project.request("PATCH", json=changes)).json()


def found_rows(project):
    return [each["row"] for each in project.labels(label="fraud", source="human")]


def find_some(project, truth, count=10):
    """Answer the queue until so many rows are found."""
    while len(found_rows(project)) < count:
        assert project.work(10, truth)
    return project.settle()


def class_id(project, name):
    return next(each["id"] for each in project.get("/classes") if each["name"] == name)
