"""Runs projects to their certificates while the processes are killed at random moments.

A project's run is fixed by its seed. So one that is killed must ask the same rows and end with the
same labels as one that is left alone: a lost answer or a doubled self-label would change it.
"""

import random
import threading
from collections import Counter
from contextlib import suppress
from functools import partial

import httpx
import psutil

from tests.support.project import Project, ok, upload
from tests.support.tables import animals

CONTENT, TRUTH = animals(8000, labeled=30, spread=0.6)


class Killer:
    def __init__(self, server, kills, seed):
        self.server, self.left, self.rng = server, kills, random.Random(seed)
        self.done, self._timer = Counter(), None

    def maybe(self, during, chance):
        """Kill within the next moments, while the caller goes on."""
        if self.left and self.rng.random() < chance:
            self.wait()
            target = ("worker", "web", "both")[self.left % 3]
            self.left -= 1
            self.done.update([during, target])
            self._timer = threading.Timer(self.rng.uniform(0, 0.12), self._kill, [target])
            self._timer.start()

    def despite_kills(self, request):
        while True:
            try:
                return request()
            except httpx.TransportError:
                self.wait()

    def wait(self):
        if self._timer is not None:
            self._timer.join()
        if self.server.process.poll() is not None:
            self.server.start()

    def _kill(self, target):
        if target == "both":
            self.server.kill()
        elif target == "web":
            self.server.process.kill()
            self.server.process.wait()
        else:
            with suppress(psutil.NoSuchProcess):
                self.server.worker().kill()


def run_project(api, killer, method, chance=1.0):
    """Returns the rows asked, the final labels and the certificate's bound."""
    settings = {"method": method, "method_settings": {"starting_labels": 30}, "seed": 0}
    killer.maybe("import", chance)
    reply = killer.despite_kills(lambda: upload(api, CONTENT, label_column="label", **settings))
    project, asked = Project(api, ok(reply).json()["id"]), []
    while (status := killer.despite_kills(project.settle))["state"] != "certified":
        assert status["human_labels"] == len(set(asked)), "an acknowledged answer is missing"
        killer.maybe(status["state"], chance / 3)
        rows = killer.despite_kills(lambda: project.lease(20))
        assert rows, status["detail"]
        killer.despite_kills(partial(project.answer, {row: TRUTH[row - 1] for row in rows}))
        asked += rows
    killer.wait()
    labels = [(item["label"], item["source"]) for item in project.labels()]
    return asked, labels, status["certificate"]["accuracy_at_least"]


def survive(server, kills, methods, seed=0):
    """Returns how many kills hit each phase and each target."""
    api, killer = server.client("owner", admin=True), Killer(server, kills, seed)
    expected = {method: run_project(api, killer, method, chance=0) for method in methods}
    while killer.left:
        method = killer.rng.choice(methods)
        assert run_project(api, killer, method) == expected[method], f"{method} went another way"
    return killer.done
