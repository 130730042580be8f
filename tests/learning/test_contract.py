"""What the worker and the simulator rely on, checked for every registered method."""

import io
import pickle
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from rowcall.domain.errors import InvalidInput
from rowcall.domain.method_settings import SIMULATED_METHODS, parse_method_settings
from rowcall.learning.arrays import no_rows
from rowcall.learning.features.pool import Pool
from rowcall.learning.loop import Loop, LoopState
from rowcall.learning.methods.registry import METHODS
from rowcall.learning.models.model import Model
from rowcall.learning.task import Task
from tests.support.labels import known_labels

QUEUE, BATCH, STARTING = 12, 10, 20
QUICK = {
    name: {"starting_labels": STARTING, "fit_steps": 25, "replay_rows": 100}
    for name in METHODS
    if METHODS[name].is_stream
}
# Where AutoGluon is installed, a slow machine must not cut a fit short and change the result.
QUICK["autoasl"] = {"autogluon_seconds": 60}

pytestmark = pytest.mark.parametrize("method", METHODS)


def table(rows=240, classes=3):
    rng = np.random.default_rng(0)
    truth = np.arange(rows) % classes
    frame = pd.DataFrame(
        {
            "x": rng.normal(4 * truth),
            "y": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(4 * (truth == 1))),
            "colour": pd.Categorical(rng.choice(["red", "blue"], rows)),
        }
    )
    return frame, truth


def new_loop(method, frame, classes=3, **settings):
    settings = SIMULATED_METHODS[method](**QUICK.get(method, {}), **settings)
    return Loop(Task(Pool(frame, 7), classes, 7), METHODS[method], settings)


def play(loop, truth, rounds):
    """Each round's answers, its step, and what that step showed at the time."""
    rows, state, history = no_rows(), LoopState(), []
    for _ in range(rounds):
        answers = known_labels(rows, truth[rows])
        step = loop.advance(answers, state, QUEUE)
        history.append((answers, step, outcome(loop, step)))
        if step.step().ended:
            break
        rows, state = np.append(rows, step.ask[:BATCH]), step.state
    return history


@cache
def usual_run(method):
    frame, truth = table()
    loop = new_loop(method, frame)
    return loop, play(loop, truth, rounds=5)


def outcome(loop, step):
    return {
        "ask": step.ask.tolist(),
        "self": (step.step().self_rows.tolist(), step.step().self_labels.tolist()),
        "probabilities": [scores.probabilities.tolist() for scores in loop.score(step)],
        "state": {
            (group, name): array.tobytes()
            for group, arrays in step.state.arrays.items()
            for name, array in arrays.items()
        },
        "ended": step.step().ended,
    }


def through_disk(state):
    return replace(state, arrays={name: stored(group) for name, group in state.arrays.items()})


def stored(arrays):
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return dict(np.load(io.BytesIO(file.getvalue()), allow_pickle=False))


def test_the_same_seed_gives_the_same_result(method):
    frame, truth = table()
    again = play(new_loop(method, frame), truth, rounds=5)
    assert [shown for *_, shown in again] == [shown for *_, shown in usual_run(method)[1]]


def test_no_answered_row_is_asked_again_or_self_labeled(method):
    for answers, step, _ in usual_run(method)[1]:
        for rows in (step.ask, step.step().self_rows):
            assert len(set(rows)) == len(rows)
            assert not set(rows) & set(answers.rows)
        assert len(step.ask) <= QUEUE


def test_it_fills_the_first_queue_and_then_learns(method):
    loop, history = usual_run(method)
    assert (len(history[0][1].ask), history[0][1].scorer) == (QUEUE, None)
    (scores,) = loop.score(history[-1][1])
    assert scores.probabilities.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert (scores.labels == table()[1]).mean() > 0.9


def test_resuming_from_saved_state_changes_nothing(method):
    history = usual_run(method)[1]
    for (_, before, _), (answers, _, shown) in pairwise(history):
        fresh = new_loop(method, table()[0])
        assert outcome(fresh, fresh.advance(answers, through_disk(before.state), QUEUE)) == shown


def test_repeating_a_step_changes_nothing(method):
    loop, history = usual_run(method)
    for answers, step, shown in history[-3:]:
        for worker in (loop, new_loop(method, table()[0])):
            again = worker.advance(answers, through_disk(step.state), QUEUE)
            assert outcome(worker, again) == shown


def test_later_rounds_change_neither_an_earlier_scorer_nor_its_state(method):
    loop, history = usual_run(method)
    for _, step, shown in history:
        assert outcome(loop, step) == shown


def test_a_restored_fit_has_the_same_labels(method):
    for answers, step, shown in usual_run(method)[1][-3:]:
        fresh = new_loop(method, table()[0])
        fit = fresh.restore(answers, through_disk(step.state), QUEUE)
        assert [each.probabilities.tolist() for each in fresh.score(fit)] == shown["probabilities"]


def test_a_model_holds_all_that_it_needs_and_not_its_table(method):
    frame, truth = table()
    frame["note"] = pd.array(
        [f"{'abc'[label]} case {n}" for n, label in enumerate(truth)], "string"
    )
    loop = new_loop(method, frame)
    model = Model(loop.task.pool.encoder, play(loop, truth, rounds=5)[-1][1].scorer, [4, 5, 6])

    saved = pickle.dumps(model)  # It refuses a closure, of which the pool has several.

    assert (pickle.loads(saved).predict_proba(frame) == model.predict_proba(frame)).all()
    assert (model.predict_proba(frame).argmax(axis=1) == truth).mean() > 0.9


def test_a_passed_row_is_not_asked_again(method):
    loop, history = usual_run(method)
    answers, step, _ = next(each for each in reversed(history) if len(each[1].ask))
    later = loop.advance(replace(answers, skipped=step.ask), step.state, QUEUE)
    assert not set(later.ask) & set(step.ask)


def test_the_budget_holds(method):
    frame, truth = table()
    loop = new_loop(method, frame, budget=5)  # So small that every method would ask for more.
    starting = SIMULATED_METHODS[method](**QUICK.get(method, {})).starting_labels
    history = play(loop, truth, rounds=10)
    assert max(len(answers.rows) + len(step.ask) for answers, step, _ in history) == starting + 5
    assert history[-1][1].step().ended


@pytest.mark.parametrize("declared", [1, 3])
def test_labels_of_one_class_are_no_crash(method, declared):
    frame, truth = table(rows=80, classes=1)
    loop = new_loop(method, frame, declared)
    (scores,) = loop.score(play(loop, truth, rounds=5)[-1][1])
    assert scores.probabilities.shape == (80, declared)
    assert (scores.labels == 0).all()


def test_a_table_of_three_rows_is_asked_whole_and_ends(method):
    frame, truth = table(rows=3)
    answers, step, _ = play(new_loop(method, frame), truth, rounds=3)[-1]
    assert (sorted(answers.rows), len(step.ask)) == ([0, 1, 2], 0)
    assert step.step().ended


def test_a_budget_is_a_whole_count_or_a_share(method):
    with pytest.raises(InvalidInput, match="whole number"):
        parse_method_settings(method, {"budget": 2.5}, SIMULATED_METHODS)
