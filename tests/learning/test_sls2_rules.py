import numpy as np
import pytest

from rowcall.domain.method_settings.base import budget_count
from rowcall.learning.methods.sls2.network import Networks
from rowcall.learning.methods.sls2.rules import (
    PriorFilter,
    first_bootstrap,
    judge,
    online_bagging,
    self_label_lambdas,
)
from rowcall.learning.methods.sls2.stream import stream_order


def one_row(supports_for_class_1):
    return np.array([[[1 - support, support]] for support in supports_for_class_1])


@pytest.mark.parametrize(
    ("supports", "doubtful"),
    [
        ([0.95] * 9, False),
        ([0.95] * 6 + [0.2] * 3, False),  # Members that are not confident have no say.
        ([0.95] * 5 + [0.8] * 4, True),
        ([0.95] * 8 + [0.05], True),
        ([0.95] * 5 + [0.9] * 4, True),  # A support must exceed tau.
    ],
)
def test_a_candidate_needs_six_confident_members_that_all_agree(supports, doubtful):
    assert judge(one_row(supports), tau=0.9).doubtful.tolist() == [doubtful]


def test_a_candidate_takes_the_confident_label_and_the_top_support_of_any_member():
    supports = np.array([[[0.6, 0.3, 0.1]]] * 3 + [[[0.02, 0.05, 0.93]]] * 5 + [[[0, 0.01, 0.99]]])
    verdicts = judge(supports, tau=0.9)
    assert (verdicts.doubtful[0], verdicts.labels[0], verdicts.top_support[0]) == (False, 2, 0.99)


@pytest.mark.parametrize(("reduced", "expected"), [(False, 1.1), (True, 0.1)])
def test_lambda_is_the_top_support_over_tau_less_one_when_reduced(reduced, expected):
    assert self_label_lambdas(np.array([0.99]), 0.9, reduced) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("recent", "accepted"),
    [
        ([0] * 29, [True, True, True]),
        ([0] * 30, [False, True, True]),
        ([0] * 11 + [1] * 10 + [2] * 9, [False, True, True]),
    ],
)
def test_from_30_labels_the_filter_accepts_a_share_of_at_most_one_in_k(recent, accepted):
    assert [PriorFilter(recent, 3).accepts(label) for label in range(3)] == accepted


def test_the_filter_forgets_all_but_the_last_500_labels():
    prior = PriorFilter([0] * 1000, 2)
    for _ in range(249):
        prior.add(1)
    assert not prior.accepts(0)
    prior.add(1)
    assert prior.accepts(0)


def test_bagging_is_poisson_capped_at_four():
    counts = online_bagging(np.array([0, 1, 50]), 20_000, np.random.default_rng(0))
    assert counts.mean(axis=0) == pytest.approx([0, 0.996, 4], abs=0.02)
    assert (counts[:, 1] == 0).mean() == pytest.approx(1 / np.e, abs=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_the_first_bootstrap_leaves_every_member_every_class(seed):
    labels = np.array([0] * 50 + [1, 3])
    counts = first_bootstrap(labels, 9, np.random.default_rng(seed))
    assert (counts[:, -2:] > 0).all()
    assert (counts[:, :50] == 0).any(axis=1).all()


@pytest.mark.parametrize(
    ("budget", "rows", "count"), [(0.3, 2905, 871), (0.29, 100, 29), (1, 50, 1), (0.3, -97, 0)]
)
def test_a_budget_is_a_count_or_a_share_rounded_down(budget, rows, count):
    assert budget_count(budget, rows) == count


def test_appended_rows_follow_the_unchanged_shuffle_of_the_upload():
    upload, longer = stream_order(0, np.array([50])), stream_order(0, np.array([50, 80]))
    assert sorted(upload) == list(range(50)) != upload.tolist()
    assert longer[:50].tolist() == upload.tolist()
    assert sorted(longer[50:]) == list(range(50, 80))


def test_the_gradient_matches_finite_differences():
    rng = np.random.default_rng(0)
    networks = Networks.untrained(3, 4, 3, rng)
    weights = networks.weights = networks.weights.astype(np.float64)
    batch = rng.normal(size=(8, 4)), rng.integers(3, size=8), rng.poisson(1, (3, 8))
    gradient, loss = networks.gradient(*batch)
    for direction in rng.normal(size=(5, len(weights))):
        networks.weights = weights + 1e-8 * direction
        slope = (networks.gradient(*batch)[1] - loss) / 1e-8 * networks.members
        assert slope == pytest.approx(gradient @ direction, rel=1e-3)


def test_a_member_learns_only_from_the_rows_that_it_sees():
    networks = Networks.untrained(2, 1, 2, np.random.default_rng(0))
    same_row_twice = np.ones((2, 1), np.float32)
    for _ in range(30):
        networks.learn(same_row_twice, np.array([0, 1]), np.eye(2, dtype=np.float32), 0.01)
    assert networks.supports(same_row_twice)[:, 0] == pytest.approx(np.eye(2), abs=0.01)
