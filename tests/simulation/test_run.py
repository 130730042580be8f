import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import ThreadpoolController

from rowcall.domain.errors import InvalidInput
from rowcall.domain.method_settings import PROJECT_METHODS
from rowcall.learning.loop import Loop
from rowcall.learning.methods.registry import METHODS
from rowcall.simulation.plan import Plan
from rowcall.simulation.run import simulate

QUICK = {"fit_steps": 25}


def sorted_by_class(gap=3.0):
    labels = np.repeat(["a", "b"], [300, 100])
    points = np.random.default_rng(0).normal(size=(400, 2)) + gap * (labels == "b")[:, None]
    return pd.DataFrame(points, columns=["x", "y"]), labels


def run(gap=3.0, settings=None, **plan):
    plan = Plan(method="sls2", settings=QUICK | (settings or {}), **plan)
    return simulate(*sorted_by_class(gap), plan)


@pytest.fixture
def rounds(monkeypatch):
    """The answers and the queue size that each round was given."""
    seen, advance = [], Loop.advance

    def watched(loop, answers, state, queue_size, goal):
        seen.append((answers, queue_size))
        return advance(loop, answers, state, queue_size, goal)

    monkeypatch.setattr(Loop, "advance", watched)
    return seen


def test_a_file_sorted_by_class_is_learned_and_the_seed_repeats_the_run():
    first, again, other = (run(initial=20, test_share=0.25, seed=seed) for seed in (1, 1, 2))
    assert min(first.table_accuracy, first.test_balanced_accuracy) > 0.93
    assert first.curve == again.curve != other.curve
    assert first.curve[-1] == (first.human_labels, first.table_accuracy)


def test_it_fits_with_one_thread_as_a_worker_does():
    blas, seen = ThreadpoolController().select(user_api="blas"), set()

    def note_threads(*_):
        seen.update(library["num_threads"] for library in blas.info())

    with blas.limit(limits=2):
        simulate(*sorted_by_class(), Plan(budget=0), note_threads)
    assert seen == {1}


@pytest.mark.parametrize(("budget", "labels"), [(0, 40), (1, 41), (15, 55), (0.1, 66)])
def test_the_budget_comes_on_top_of_the_starting_labels(budget, labels):
    result = run(gap=0.5, initial=40, budget=budget, test_share=0.25)
    assert (result.rows, result.human_labels) == (300, labels)


def test_starting_labels_are_stratified(rounds):
    run(initial=40, budget=0)
    assert np.bincount(rounds[0][0].labels).tolist() == [30, 10]


def test_held_out_rows_are_not_learned_from():
    result = run(gap=0, initial=200, test_share=0.5, settings={"fit_steps": 150})
    assert result.table_accuracy == 1
    assert result.test_balanced_accuracy < 0.6


def test_a_stream_gets_its_starting_labels_in_batches_and_then_one_answer_at_a_time(rounds):
    run(gap=0.5, budget=2, settings={"starting_labels": 35})
    assert [len(answers.rows) for answers, _ in rounds] == [0, 20, 30, 35, 36, 37]
    assert rounds[-2][1] == 1


def test_batches_are_20_and_then_a_tenth_of_the_labels_but_at_least_10(rounds, monkeypatch):
    monkeypatch.setitem(METHODS, "sls2", replace(METHODS["sls2"], is_stream=False))
    run(gap=0, budget=130, settings={"starting_labels": 10})
    given = [len(answers.rows) for answers, _ in rounds]
    assert given == [0, *range(20, 111, 10), 121, 133, 140]


def test_a_streams_curve_is_sampled_but_its_end_and_a_target_use_every_row(monkeypatch):
    plan = {"gap": 1.5, "initial": 20, "budget": 30, "batch": 10}
    whole = run(**plan)
    monkeypatch.setattr("rowcall.learning.labeler.SCORING_BLOCK", 150)
    sampled = run(**plan)
    assert sampled.curve != whole.curve == run(**plan, target_accuracy=1).curve
    assert np.array(sampled.curve) == pytest.approx(np.array(whole.curve), abs=0.06)
    assert (sampled.curve[-1], sampled.self_labels) == (whole.curve[-1], whole.self_labels)


def test_it_stops_at_the_target():
    result = run(1.5, {"tau": 0.99}, initial=10, budget=390, batch=10, target_accuracy=0.92)
    assert result.stopped == "The target accuracy is reached."
    assert result.curve[-2][1] < 0.92 <= result.table_accuracy


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"initial": 301, "test_share": 0.25}, "300 rows to label, too few for 301"),
        ({"test_share": 0.001}, "holds out 0 of 400"),
        ({"budget": 5, "settings": {"budget": 6}}, "both as an option and as a setting"),
    ],
)
def test_an_impossible_plan_is_explained(plan, message):
    with pytest.raises(InvalidInput, match=message):
        run(**plan)


@pytest.mark.parametrize("method", PROJECT_METHODS)
def test_every_method_spends_the_budget_after_its_own_starting_labels(method):
    plan = Plan(method=method, budget=3, settings={"starting_labels": 26})
    assert simulate(*sorted_by_class(gap=2), plan).human_labels == 29


def test_text_without_its_model_is_read_by_its_words_and_the_result_says_so(monkeypatch):
    monkeypatch.setitem(sys.modules, "py3langid", None)  # As if it were not installed.
    labels = np.arange(60) % 2
    texts = [f"{['lost card', 'late refund'][label]} case {n}" for n, label in enumerate(labels)]
    result = simulate(pd.DataFrame(texts), labels, Plan(method="auto", budget=0))
    assert "without embeddings" in result.note
    assert result.table_accuracy == 1
