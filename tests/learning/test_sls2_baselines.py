import numpy as np
import pandas as pd
import pytest

from rowcall.domain.errors import InvalidInput
from rowcall.domain.method_settings import SIMULATED_METHODS, parse_method_settings
from rowcall.learning.arrays import no_rows
from rowcall.learning.features.pool import Pool
from rowcall.learning.methods.base import StepInput
from rowcall.learning.methods.registry import METHODS
from rowcall.learning.methods.sls2 import BASELINES, baselines
from rowcall.learning.methods.sls2.state import StreamState
from rowcall.learning.methods.sls2.stream import stream_order
from rowcall.learning.task import Task
from tests.support.labels import known_labels

# One row. The votes are 2 to 1, the mean is (0.6, 0.3, 0.1), and the margins 0.7, 0.5 and 0.3.
THREE_MEMBERS = np.array([[[0.8, 0.1, 0.1]], [[0.7, 0.2, 0.1]], [[0.3, 0.6, 0.1]]])
ONE_MEMBER = np.array([[[0.15, 0.6, 0.25]]])


@pytest.mark.parametrize(
    ("rule", "supports", "value", "asks_below"),
    [
        (baselines.low_support, ONE_MEMBER, 0.6, True),
        (baselines.low_margin, ONE_MEMBER, 0.35, True),
        (baselines.low_margin, THREE_MEMBERS, 0.3, True),
        # ⅔ ln 1.5 + ⅓ ln 3
        (baselines.high_vote_entropy, THREE_MEMBERS, 0.6365, False),
        # (0.3065 + 0.3612 + 0.2303) / ln 3
        (baselines.high_consensus_entropy, THREE_MEMBERS, 0.8173, False),
        # The third member's: 0.3 ln ½ + 0.6 ln 2
        (baselines.high_disagreement, THREE_MEMBERS, 0.2079, False),
    ],
)
def test_a_rule_turns_at_its_worked_out_value(rule, supports, value, asks_below):
    assert rule(supports, value + 0.001).tolist() == [asks_below]
    assert rule(supports, value - 0.001).tolist() == [not asks_below]


def test_the_variable_threshold_falls_after_asking_and_rises_otherwise():
    state = StreamState(2)
    # The thresholds are 0.8, 0.792, 0.79992 and 0.80792.
    decisions = baselines.below_moving_threshold([0.795, 0.795, 0.8, 0.8, 0.1], 0.8, state)
    assert [next(decisions) for _ in range(4)] == [True, False, False, True]
    assert state.threshold_factor == pytest.approx(0.99**2 * 1.01**2)


def first_step(name, window=2000, **settings):
    """Two classes that meet at x = 0."""
    x = np.random.default_rng(0).normal(size=2000)
    task, rows = Task(Pool(pd.DataFrame({"x": x}), 0), 2, 0), np.arange(40)
    settings = SIMULATED_METHODS[name](**{"starting_labels": 40, "fit_steps": 60, **settings})
    inputs = StepInput(known_labels(rows, (x[rows] > 0).astype(int)), no_rows(), window, {})
    return METHODS[name].build(task, settings).step(inputs), x


@pytest.mark.parametrize("budget", [0.2, 392])
def test_random_asks_at_the_rate_of_its_budget_wherever_the_rows_lie(budget):
    step, x = first_step("random", window=200, budget=budget)
    assert 200 / step.state["position"] == pytest.approx(0.2, abs=0.03)
    assert np.abs(x[step.ask]).mean() == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize(
    ("name", "members"),
    [
        ("fixed_uncertainty", 1),
        ("classification_margin", 1),
        ("vote_entropy", 9),
        ("consensus_entropy", 9),
        ("max_disagreement", 9),
        ("min_margin", 9),
    ],
)
def test_a_fixed_threshold_asks_near_the_border_and_labels_nothing(name, members):
    settings = {"threshold": 0.005} if name == "max_disagreement" else {}
    step, x = first_step(name, window=30, **settings)
    assert (len(step.ask), len(step.self_rows), step.state["shape"][0]) == (30, 0, members)
    assert np.abs(x[step.ask]).mean() < 0.4


def test_the_variable_threshold_settles_on_half_of_the_rows_and_misses_no_doubtful_one():
    step, x = first_step("variable_uncertainty", window=500)
    assert 500 / step.state["position"] == pytest.approx(0.5, abs=0.03)
    read = stream_order(0, np.array([2000]))[: step.state["position"]]
    top_support = step.scorer(Pool(pd.DataFrame({"x": x}), 0).features(read)).max(axis=1)
    doubtful = read[(top_support < 0.8) & (read >= 40)]
    assert len(doubtful) > 10
    assert set(doubtful) <= set(step.ask)


def test_the_variable_threshold_moves_only_for_the_rows_that_were_read():
    step, _ = first_step("variable_uncertainty", window=3)
    order = stream_order(0, np.array([2000]))
    passed_over = (order[: step.state["position"]] >= 40).sum() - 3
    assert step.state["threshold_factor"] == pytest.approx(0.99**3 * 1.01**passed_over)


@pytest.mark.parametrize("name", BASELINES)
def test_a_project_refuses_a_baseline(name):
    with pytest.raises(InvalidInput, match=f'no method "{name}"'):
        parse_method_settings(name, {})


def test_every_method_has_settings():
    assert list(METHODS) == list(SIMULATED_METHODS)
