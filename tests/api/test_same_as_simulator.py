import io

import numpy as np
import pytest

from rowcall.domain.columns import ReadOptions
from rowcall.domain.method_settings import PROJECT_METHODS
from rowcall.learning.loop import Loop
from rowcall.learning.method import Answers, Task
from rowcall.learning.pool import Pool
from rowcall.tables.frame import typed_frame
from rowcall.tables.kinds import profile_columns
from rowcall.tables.reader import open_table
from tests.support.project import Project
from tests.support.tables import CLASSES, animals


@pytest.mark.parametrize("method", PROJECT_METHODS)
def test_the_worker_asks_what_the_simulators_loop_asks(owner, method):
    content, truth = animals(400, spread=1.5)
    settings = {"starting_labels": 20}
    project = Project.create(
        owner, content, classes=CLASSES, method=method, method_settings=settings, audit=False
    )
    with open_table(io.BytesIO(content), ReadOptions()) as reader:
        table = reader.read_all()
    task = Task(Pool(typed_frame(table, profile_columns(table)), 0), len(CLASSES), 0)
    loop = Loop(task, method, PROJECT_METHODS[method](**settings))
    labels, rows, state = np.searchsorted(CLASSES, truth), np.empty(0, dtype=int), {}

    for _ in range(5):
        outcome = loop.advance(Answers(rows, labels[rows]), state, 20)
        rows, state = np.append(rows, outcome.ask[:10]), outcome.state

        assert project.work(10, truth) == (outcome.ask[:10] + 1).tolist()
