"""A client that polls keeps its rows, labels and sources equal to a fresh pull."""

import random

import pytest
from sqlalchemy import update

from rowcall.db.models import PredictionSet
from rowcall.services.stores import predictions
from tests.support.project import Project, ok
from tests.support.tables import CLASSES, animals, to_csv

FILTERS = [
    {},
    {"min_confidence": 0.8},
    {"max_confidence": 0.7},
    {"source": "human"},
    {"wrong_file_labels": True},
    {"source": ["predicted", "imported"], "min_confidence": 0.6, "max_confidence": 0.95},
]


def view(items):
    return {item["row"]: (item["label"], item["source"]) for item in items}


class Poller:
    def __init__(self, project, wanted):
        self.project, self.wanted, self.copy, self.since, self.etag = project, wanted, {}, {}, ""

    def poll(self):
        """Returns the rows that came, and those that were removed."""
        query, came, removed = self.wanted | self.since | {"limit": 70}, [], []
        reply = self.project.request(
            "GET", "/labels", params=query, headers={"If-None-Match": self.etag}
        )
        while reply.status_code != 304:
            page = ok(reply).json()
            assert ("removed" in page) == bool(self.wanted and self.since)
            came, removed = came + page["items"], removed + page.get("removed", [])
            if not page["next_cursor"]:
                self.since, self.etag = {"since": page["round"]}, reply.headers["ETag"]
                break
            reply = self.project.request(
                "GET", "/labels", params=query | {"cursor": page["next_cursor"]}
            )
        self.copy = {row: held for row, held in self.copy.items() if row not in removed} | view(
            came
        )
        return set(view(came)), set(removed)

    def is_equal(self):
        self.poll()
        return self.copy == view(self.project.labels(**self.wanted))


def forget_old_rounds(server, project):
    """As ten minutes without a poll do."""
    with server.database.write() as session:
        session.execute(update(PredictionSet).filter_by(project_id=project.id).values(kept_until=0))
    predictions.prune(server.database, project.id)


@pytest.mark.parametrize("seed", range(2))
def test_whatever_happens_every_filters_copy_stays_equal(server, owner, seed):
    def answer():
        project.answer({rng.randint(1, 200): rng.choice(CLASSES) for _ in range(6)})

    def undo():
        ok(project.request("DELETE", f"/answers/{project.labels(source='human')[0]['row']}"))

    def import_labels():
        rows = [[row, rng.choice(CLASSES)] for row in rng.sample(range(1, 201), 10)]
        ok(project.request("POST", "/labels", files={"file": to_csv(["row", "label"], rows)}))

    def append():
        ok(project.request("POST", "/rows", files={"file": animals(9, labeled=3, seed=7)[0]}))

    def audit():
        ok(project.post("/audit"))

    rng, content = random.Random(seed), animals(200, labeled=20, spread=1.6)[0]
    project = Project.create(owner, content, label_column="label", audit=False)
    first = {"import": project.get()["last_import"]["id"]}
    pollers = [Poller(project, each) for each in [*FILTERS, first, first | {"source": "imported"}]]
    for act in [answer, *rng.sample([answer, undo, import_labels, append, audit] * 2, 10)]:
        act()
        rng.choice(pollers).poll()  # While the worker is at it.
        project.settle()
        if rng.random() < 0.4:
            forget_old_rounds(server, project)
        for poller in rng.sample(pollers, 7):
            assert poller.is_equal(), (act.__name__, poller.wanted)


def test_a_poll_brings_just_the_rows_that_entered_left_or_changed(owner):
    content, truth = animals(300, labeled=15, spread=1.6)
    project = Project.create(owner, content, label_column="label", audit=False)
    poller = Poller(project, {"min_confidence": 0.8})
    poller.poll()
    before, answered = poller.copy, set(project.work(20, truth))
    project.settle()
    after = view(project.labels(min_confidence=0.8))

    came, removed = poller.poll()

    assert removed == before.keys() - after.keys() != set()
    assert came == {row for row in after if after[row] != before.get(row)} > answered


def test_rows_with_no_label_come_too(project):
    poller = Poller(project, {})
    project.answer({1: "cat"})
    project.settle()
    assert poller.is_equal()

    ok(project.request("DELETE", "/answers/1"))
    project.settle()
    assert poller.is_equal()

    ok(project.request("POST", "/rows", files={"file": animals(5)[0]}))
    project.settle()
    assert poller.is_equal()
    assert poller.copy == dict.fromkeys(range(1, 306), (None, None))
