from dataclasses import replace

import numpy as np
import pytest

from rowcall.worker import reviewing
from tests.support.project import Project, ok, upload
from tests.support.server import Server
from tests.support.tables import to_csv

ROWS = 1300


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, "--no-worker") as started:
        yield started


def test_the_review_job_stores_every_doubt(owner, work, monkeypatch):
    def doubt_all(*arguments):
        rows = np.arange(ROWS)[::-1]
        return replace(
            check_answers(*arguments),
            doubted_rows=rows,
            doubted_labels=rows % 2,
            suggested=1 - rows % 2,
            confidence=rows / ROWS,
        )

    check_answers = reviewing.check_answers
    monkeypatch.setattr(reviewing, "check_answers", doubt_all)
    monkeypatch.setattr(reviewing, "_DOUBTS_A_WRITE", 500)
    content = to_csv(["size", "label"], [[n % 2 + n / 1e4, "ab"[n % 2]] for n in range(ROWS)])
    project = Project(owner, ok(upload(owner, content, label_column="label")).json()["id"])
    work()

    ok(project.post("/review"))
    work()

    last = project.get("/review", offset=ROWS - 2)["doubted"]
    assert last["total"] == ROWS
    assert [(case["row"], case["suggested"]) for case in last["items"]] == [(2, "a"), (1, "b")]
