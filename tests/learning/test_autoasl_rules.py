"""Each rule of the algorithm, on cases small enough to work out by hand."""

import numpy as np
import pytest

from rowcall.domain.errors import InvalidInput
from rowcall.domain.method_settings import parse_method_settings
from rowcall.learning.methods.autoasl import selection, sets
from rowcall.learning.methods.autoasl.candidates import CANDIDATES
from rowcall.learning.models.training import Examples, folds


@pytest.mark.parametrize(
    ("votes", "lead", "expected"),
    [
        ([1, 1, 1], [0.19, 0.81], "confident"),
        ([0, 0, 0], [0.81, 0.19], "confident"),
        ([1, 1, 1], [0.2, 0.8], "disagreement"),  # sigma itself is not enough
        ([1, 1, 0], [0.01, 0.99], "disagreement"),
        ([0, 0, 0], [0.01, 0.99], "disagreement"),  # the lead votes too
        ([0, 0, 1], [0.45, 0.55], "uncertain"),  # 2 to 2
        ([0, 0, 1, 1], [0.45, 0.55], "uncertain"),  # 3 to 2 is as even as five can be
        ([0, 1, 1], [0.45, 0.55], "disagreement"),  # 3 to 1
        ([0, 0, 1], [0.4, 0.6], "disagreement"),  # rho itself is outside
        ([1], [0.45, 0.55], "disagreement"),
        ([2, 2], [0.1, 0.05, 0.85], "confident"),
        ([0, 1], [0.25, 0.3, 0.45], "uncertain"),  # a gap of 0.15 is below 0.2
        ([0, 1], [0.25, 0.25, 0.5], "disagreement"),
    ],
)
def test_a_row_is_assigned_by_the_votes_and_the_lead(votes, lead, expected):
    member_votes = [np.array([vote]) for vote in votes]
    found = sets.assign(member_votes, np.array([lead], dtype=np.float32), sigma=0.8, rho=0.6)
    names = ("confident", "uncertain", "disagreement")
    assert [name for name in names if getattr(found, name)[0]] == [expected]


@pytest.mark.parametrize(
    ("class_sizes", "expected"),
    [
        ([20, 5], [12, 3]),
        ([5, 20], [3, 12]),  # the printed formula would invert this one
        ([11, 8, 6], [7, 5, 3]),  # 6.6, 4.8 and 3.6
        ([9, 0, 1], [14, 0, 1]),
    ],
)
def test_quotas_follow_the_class_shares(class_sizes, expected):
    assert sets.quotas(np.array(class_sizes), 15).tolist() == expected


def test_quotas_add_up_and_stay_within_one_of_the_exact_share():
    rng = np.random.default_rng(0)
    for _ in range(200):
        sizes, total = rng.integers(1, 50, rng.integers(1, 9)), rng.integers(1, 100)
        quotas = sets.quotas(sizes, total)
        assert quotas.sum() == total
        assert (np.abs(quotas - total * sizes / sizes.sum()) < 1).all()


def test_a_class_short_of_its_quota_gives_what_it_has():
    labels = np.array([0] * 20 + [1] * 2)
    drawn = sets.draw_stratified(labels, np.array([3, 2]), 10, np.random.default_rng(0))
    assert len(set(drawn)) == 8
    assert np.bincount(labels[drawn]).tolist() == [6, 2]


def test_draws_are_uniform():
    rng = np.random.default_rng(0)
    drawn = np.concatenate([sets.draw(np.arange(10), 2, rng) for _ in range(2_000)])
    assert np.bincount(drawn) == pytest.approx([400] * 10, abs=60)


def test_the_smallest_margin_comes_first():
    probabilities = np.array([[0.4, 0.3, 0.3], [0.5, 0.49, 0.01], [0.1, 0.0, 0.9]])
    assert sets.least_sure_first(np.array([7, 8, 9]), probabilities).tolist() == [8, 7, 9]


@pytest.mark.parametrize(
    ("class_sizes", "expected"), [([10, 10], 5), ([10, 3], 3), ([10, 4, 1], 4), ([1, 1], 2)]
)
def test_a_small_class_lowers_the_folds(class_sizes, expected):
    labels = np.repeat(np.arange(len(class_sizes)), class_sizes)
    held_out = np.array(list(folds(labels)))
    assert len(held_out) == expected
    assert (held_out.sum(axis=0) == 1).all()
    assert np.ptp(held_out[:, labels == 0].sum(axis=1)) <= 1


def test_only_candidates_above_tau_are_kept():
    scores = np.array([0.76, 0.75, 0.2, np.nan, 1, 0, 0, 0, 0])
    assert [one.name for one in selection.members(CANDIDATES, scores, 0.75)] == [
        "Logistic regression",
        "RBF SVM",
    ]


def test_candidates_are_scored_on_rows_that_they_have_not_seen():
    # The lone row of class 2 is unknown to every model that is tested on it: 20 of 21.
    labels = np.array([0] * 10 + [1] * 10 + [2])
    points = 4 * np.eye(3)[labels] + np.random.default_rng(0).normal(0, 0.01, (21, 3))
    scores = [selection.cross_validate(one, Examples(points, labels), 0) for one in CANDIDATES]
    assert len(CANDIDATES) == 9
    assert scores == pytest.approx([20 / 21] * 9)


@pytest.mark.parametrize("values", [{"sigma": 0.3}, {"o": 0}, {"budget": 2.5}, {"budget": -1}])
def test_an_impossible_setting_is_named(values):
    with pytest.raises(InvalidInput, match=f"^{next(iter(values))}: "):
        parse_method_settings("autoasl", values)
