import numpy as np
import pytest

from rowcall.learning.method import Answers, no_rows
from rowcall.learning.methods.auto.record import Record

NO_ANSWERS = Answers(no_rows(), no_rows())


def recorded(opinions):
    empty = Record.load({}, np.array([*opinions.shape[1:], 0]))
    return empty.with_opinions(np.arange(len(opinions)), opinions, NO_ANSWERS)


def test_weight_moves_to_the_member_that_was_right():
    labels = np.random.default_rng(0).integers(2, size=400)
    right = 2.0 * (np.eye(2)[labels] - 1)
    trials = recorded(np.stack([right, right[:, ::-1]], axis=1)).trials(
        Answers(np.arange(400), labels)
    )
    good, bad = trials.weights(np.array([0.5, 0.5]))
    assert (good > 1, bad, trials.accuracy(0), trials.accuracy(1)) == (True, 0, 1, 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_full_record_keeps_the_head_of_the_queue_and_the_same_trials(seed, monkeypatch):
    monkeypatch.setattr("rowcall.learning.methods.auto.record.MOST_ANSWERED", 10)
    rng = np.random.default_rng(seed)
    record = recorded(-rng.random((30, 2, 2)))
    assert set(record.rows) == set(range(10))
    answers = Answers(np.arange(10), rng.integers(2, size=10))
    record = record.with_opinions(np.arange(10, 20), -rng.random((10, 2, 2)), answers)
    answers = Answers(rng.permutation(20), rng.integers(2, size=20))
    trimmed = record.with_opinions(np.array([25]), -rng.random((1, 2, 2)), answers)
    assert (trimmed.trials(answers).opinions == record.trials(answers).opinions).all()
