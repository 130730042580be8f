"""A project as one REST client sees it."""

import csv
import io
import json

from tests.support.server import wait_for


def ok(reply):
    assert reply.is_success, f"{reply.status_code}: {reply.text}"
    return reply


def refusal(reply, status):
    """The `detail` of an error that must have this status."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    return reply.json()["detail"]


def upload(api, content, name="table", **settings):
    form = {"name": name, "settings": json.dumps(settings)}
    return api.post("/projects", data=form, files={"file": ("table.csv", content)})


class Project:
    def __init__(self, api, id):
        self.api, self.id, self.path = api, id, f"/projects/{id}"

    @classmethod
    def create(cls, api, content, name="table", **settings):
        project = cls(api, ok(upload(api, content, name, **{"seed": 0, **settings})).json()["id"])
        project.settle()
        return project

    def join(self, server, name, role="annotator"):
        api = server.client(name)
        ok(self.request("PUT", f"/members/{name}", json={"role": role}))
        return Project(api, self.id)

    def request(self, method, path="", **options):
        return self.api.request(method, self.path + path, **options)

    def get(self, path="", **params):
        return ok(self.request("GET", path, params=params)).json()

    def post(self, path, **body):
        return self.request("POST", path, json=body)

    def settle(self):
        def settled():
            status = self.get()
            return status if status["up_to_date"] or status["state"] == "failed" else None

        return wait_for(settled, "the worker")

    def lease(self, count):
        return [item["row"] for item in ok(self.post("/queue", count=count)).json()["rows"]]

    def answer(self, labels):
        given = [{"row": row, "label": label} for row, label in labels.items()]
        return ok(self.post("/answers", answers=given)).json()["stored"]

    def work(self, count, truth):
        """Wait for the worker, then answer up to `count` queued rows. Returns the rows."""
        self.settle()
        rows = self.lease(count)
        self.answer({row: truth[row - 1] for row in rows})
        return rows

    def certify(self, truth, until="certified"):
        """Answer the queue until the project is in that state. Returns the rows, as asked."""
        asked = []
        while (status := self.settle())["state"] != until:
            rows = self.work(10 if status["state"] == "auditing" else 20, truth)
            assert rows, status["detail"]
            asked += rows
        return asked

    def append(self, content):
        ok(self.request("POST", "/rows", files={"file": ("more.csv", content)}))
        return self.settle()

    def labels(self, **params):
        page = self.get("/labels", limit=10_000, **params)
        items = page["items"]
        while page["next_cursor"]:
            page = self.get("/labels", limit=10_000, cursor=page["next_cursor"], **params)
            items += page["items"]
        return items

    def label_of(self, row):
        item = self.labels()[row - 1]
        return item["label"], item["source"]

    def accuracy(self, truth):
        self.settle()
        right = [item["label"] == label for item, label in zip(self.labels(), truth, strict=True)]
        return sum(right) / len(right)

    def export(self, **params):
        text = ok(self.request("GET", "/export", params=params)).content.decode()
        return list(csv.DictReader(io.StringIO(text, newline="")))
