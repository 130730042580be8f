import numpy as np
import pytest

from rowcall.learning.methods.auto.weighting import MemberScores, Prior
from tests.support.labels import known_labels

NO_ANSWERS = known_labels()


def recorded(opinions):
    empty = MemberScores.load({}, np.array([*opinions.shape[1:], 0]))
    return empty.updated(np.arange(len(opinions)), opinions, NO_ANSWERS)


def test_weight_moves_to_the_member_that_was_right():
    labels = np.random.default_rng(0).integers(2, size=400)
    right = 2.0 * (np.eye(2)[labels] - 1)
    validation = recorded(np.stack([right, right[:, ::-1]], axis=1)).validation_set(
        known_labels(np.arange(400), labels)
    )
    (good, bad), _ = validation.weights(Prior(np.array([0.5, 0.5])))
    assert (good > 1, bad, validation.accuracy(0), validation.accuracy(1)) == (True, 0, 1, 0)


@pytest.mark.parametrize("seed", range(5))
def test_a_full_record_keeps_the_head_of_the_queue_and_the_same_validation(seed, monkeypatch):
    monkeypatch.setattr("rowcall.learning.methods.auto.weighting.MOST_LABELED", 10)
    rng = np.random.default_rng(seed)
    record = recorded(-rng.random((30, 2, 2)))
    assert set(record.past.rows) == set(range(10))
    answers = known_labels(np.arange(10), rng.integers(2, size=10))
    record = record.updated(np.arange(10, 20), -rng.random((10, 2, 2)), answers)
    answers = known_labels(rng.permutation(20), rng.integers(2, size=20))
    trimmed = record.updated(np.array([25]), -rng.random((1, 2, 2)), answers)
    assert (trimmed.validation_set(answers).scores == record.validation_set(answers).scores).all()
