import numpy as np
import pytest

from rowcall.domain.method_settings import PROJECT_METHODS
from rowcall.simulation import run
from rowcall.simulation.annotators import Annotators
from rowcall.simulation.labeled_file import read_labeled
from rowcall.simulation.plan import Plan
from tests.support.project import Project
from tests.support.tables import CLASSES, animals

BATCH = 20  # A live project's smallest queue.
SETTINGS = {"starting_labels": 20}


@pytest.mark.parametrize("method", PROJECT_METHODS)
def test_a_project_asks_and_proves_what_its_simulation_does(owner, method, tmp_path, monkeypatch):
    def answer(annotators, rows):
        asked.append((rows + 1).tolist())
        real_answer(annotators, rows)

    asked, real_answer = [], Annotators.answer
    monkeypatch.setattr(Annotators, "answer", answer)
    # Only the shuffle is left out, so that a row has the same number on both sides.
    monkeypatch.setattr(run, "_split", lambda truth, _: (np.arange(len(truth)), np.arange(0)))
    (tmp_path / "table.csv").write_bytes(animals(300, labeled=300, spread=1.0)[0])
    plan = Plan(method=method, settings=SETTINGS, batch=BATCH, audit=True, target_accuracy=0.9)
    result = run.simulate(*read_labeled(tmp_path / "table.csv", "label"), plan)

    content, truth = animals(300, spread=1.0)
    project = Project.create(
        owner,
        content,
        classes=CLASSES,
        method=method,
        method_settings=SETTINGS,
        target_accuracy=0.9,
    )

    assert [project.work(BATCH, truth) for _ in asked] == asked
    assert project.accuracy(truth) == pytest.approx(result.table_accuracy)
    proved, simulated = project.get("/certificate"), result.certificate
    assert simulated.audited_rows == proved["audited_rows"] > 0
    assert simulated.accuracy_at_least == proved["accuracy_at_least"]
