"""The real AutoGluon, as one of AutoASL's candidates. Run with `make test-autogluon`."""

import numpy as np
import pandas as pd
import pytest

from rowcall.domain.method_settings.autoasl import AutoAslSettings
from rowcall.learning.features.pool import Pool
from rowcall.learning.methods.autoasl import AutoAsl
from rowcall.learning.methods.autoasl.candidates import all_candidates
from rowcall.learning.methods.base import StepInput
from rowcall.learning.models.training import Examples
from rowcall.learning.task import Task
from tests.support.labels import known_labels

TRUTH = np.arange(200) % 2
POINTS = np.random.default_rng(0).normal(size=(200, 3)) + 4.0 * TRUTH[:, None]
AMPLE, TOO_LITTLE = 60, 1e-6


@pytest.fixture(autouse=True)
def leaves_no_files(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    yield
    assert list(tmp_path.iterdir()) == []


def step(seconds, answered=25, state=None):
    task = Task(Pool(pd.DataFrame(POINTS), 0), 2, 0)
    answers = known_labels(np.arange(answered), TRUTH[:answered])
    inputs = StepInput(answers, np.arange(answered, 200), 10, state or {})
    return AutoAsl(task, AutoAslSettings(autogluon_seconds=seconds)).step(inputs)


def assert_failure_is_shown(result):
    model = result.report.models[-1]
    assert (model.name, model.score, model.selected) == ("AutoGluon", None, False)
    assert "AutoGluon failed" in result.report.summary
    assert len(result.ask) == 10
    assert result.report.sets["agreement"] == 15


def test_it_is_selected_quietly_and_a_later_failure_only_costs_its_vote(capfd):
    first = step(AMPLE)
    model = first.report.models[-1]
    assert (model.name, model.selected) == ("AutoGluon", True)
    assert model.score > 0.9
    assert (first.self_labels == TRUTH[first.self_rows]).all()
    assert "failed" not in first.report.summary
    assert capfd.readouterr() == ("", "")
    assert_failure_is_shown(step(TOO_LITTLE, 30, first.state))
    assert len(step(0, 30, first.state).report.models) == 9


def test_its_time_limit_ends_a_fit_and_the_selection_goes_on():
    assert_failure_is_shown(step(TOO_LITTLE))


def test_no_time_leaves_it_out():
    assert "AutoGluon" not in [model.name for model in step(0).report.models]


def test_it_learns_small_classes_beside_a_class_of_one_row():
    labels = np.array([1] * 6 + [4] * 6 + [7] * 6 + [2])
    points = 4 * np.eye(8)[labels] + np.random.default_rng(0).normal(0, 0.1, (19, 8))
    votes = all_candidates(AMPLE)[-1].vote(Examples(points, labels), points[:18], seed=0)
    assert votes.tolist() == labels[:18].tolist()
