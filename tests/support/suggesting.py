"""Sending suggestions, and reading back what is stored."""

import math

from rowcall.services.stores import guesses
from rowcall.services.stores.classes import Classes


def suggest(project, source, labels):
    """`labels` has a label, or a label and a confidence, by row."""
    given = {row: each if isinstance(each, tuple) else (each, None) for row, each in labels.items()}
    items = [{"row": row, "label": label, "confidence": p} for row, (label, p) in given.items()]
    return project.post("/suggestions", source=source, items=items)


def sources(project):
    project.settle()
    return {each["source"]: each for each in project.get("/suggestions")}


def stored(server, project, name):
    """In the form that `suggest` takes. No route gives single guesses."""
    rows = project.settle()["rows"]
    with server.database.read() as session:
        (source,) = (each for each in guesses.sources(session, project.id) if each.name == name)
        classes = Classes(session, project.id)
        found = guesses.read(session, source, classes, 1, rows).tolist()
    return {
        row: classes.names[id] if math.isnan(p) else (classes.names[id], round(p, 4))
        for row, id, p in found
    }
