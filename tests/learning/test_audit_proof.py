"""False certificates are as rare as promised. benchmarks/audit_soundness.py runs ten times more."""

from fractions import Fraction
from functools import cache
from itertools import permutations

import numpy as np
import pytest

from rowcall.learning.audit import evidence, joint
from rowcall.learning.audit.betting import RISK, SHARES, Draws, threshold
from rowcall.learning.audit.frozen import draw_order
from rowcall.learning.audit.target import Target, target_for
from rowcall.learning.loop import Loop
from rowcall.learning.task import KnownLabels, LabeledRows
from tests.learning.audit_scenarios import NAMES, is_fooled

WEIGHTS = np.array([1, 1, 2.5, 4, 1.5])
WRONG = np.array([True, False, False, True, False])


def chance_of(order):
    weights = WEIGHTS[list(order)]
    return np.prod(weights / np.cumsum(weights[::-1])[::-1])


def expected_capitals():
    """Over every order of five rows, for each stake and after each draw."""
    return sum(
        chance_of(order) * np.exp(Draws(WRONG[order], WEIGHTS[order], 10, SHARES).log_capitals(2))
        for order in map(list, permutations(range(5)))
    )


def test_betting_against_the_true_count_is_exactly_fair():
    assert expected_capitals() == pytest.approx(1)
    assert SHARES.sum() == pytest.approx(1)


def test_leaving_a_draw_out_of_its_own_total_would_be_caught(monkeypatch):
    after = property(lambda draws: np.maximum(draws.total_weight - np.cumsum(draws.weights), 1))
    monkeypatch.setattr(Draws, "undrawn_weight", after)
    assert expected_capitals()[1:].min() > 1.001


def test_the_order_has_the_chances_that_the_bets_assume():
    orders = np.array([draw_order(np.arange(5), WEIGHTS, 0, audit) for audit in range(4_000)])
    for place in range(5):
        expected = np.zeros(5)
        for order in permutations(range(5)):
            expected[order[place]] += chance_of(order)
        assert np.bincount(orders[:, place]) / 4_000 == pytest.approx(expected, abs=0.025)


def test_the_capital_grows_with_the_count_that_is_bet_against():
    rng = np.random.default_rng(0)
    for _ in range(50):
        weights = 1 + rng.exponential(size=30) * rng.integers(2, size=30)
        draws = Draws(rng.random(30) < 0.3, weights, weights.sum() + rng.integers(40), SHARES)
        capitals = [draws.log_capitals(draws.wrong.sum() + more) for more in range(5)]
        assert (np.diff(capitals, axis=0) >= 0).all()


def test_the_risks_of_all_audits_sum_to_the_promised_one():
    risks = np.exp([-threshold(audit) for audit in range(1, 60)])
    assert risks[:3] == pytest.approx([0.04, 0.005, 0.0025])
    assert risks.sum() == pytest.approx(RISK)


@cache
def false_certificates(scenario):
    return sum(is_fooled(scenario, seed) for seed in range(40))


@pytest.mark.parametrize("scenario", NAMES)
def test_no_scenario_fools_the_audit(scenario):
    assert false_certificates(scenario) <= 6  # At a rate of 5%, seven in 40 have a chance of 0.3%.


def test_false_certificates_stay_within_the_risk():
    assert sum(map(false_certificates, NAMES)) <= RISK * 40 * len(NAMES)


def test_comparing_with_corrected_labels_would_be_caught(monkeypatch):
    def corrected(wrong, **rest):
        return Draws(np.zeros_like(wrong), **rest)

    monkeypatch.setattr(evidence, "Draws", corrected)
    assert sum(is_fooled("errors in the surest rows", seed) for seed in range(10)) > 6


def test_taking_a_files_labels_as_true_would_be_caught(monkeypatch):
    everything = property(lambda known: LabeledRows(known.rows, known.labels))
    monkeypatch.setattr(KnownLabels, "trusted", everything)
    assert all(is_fooled("file labels whose errors the model shares", seed) for seed in range(5))


def test_overlooking_a_rule_that_comes_in_mid_audit_would_be_caught(monkeypatch):
    monkeypatch.setattr(evidence.Evidence, "is_relabeled", False)
    assert sum(is_fooled("a wrong rule that comes in mid-audit", seed) for seed in range(10)) > 4


def test_suggestions_that_moved_frozen_labels_would_be_caught(monkeypatch):
    def unfrozen(loop, fit):
        now = fit.round
        step = loop._labeler.repeat(now.step_request(range(len(loop.task.pool))))
        return loop._labeler.score(step, range(len(loop.task.pool)), now.known, now.held_out)

    monkeypatch.setattr(Loop, "score", unfrozen)
    assert sum(is_fooled("an LLM that runs ahead of the audit", seed) for seed in range(20)) > 4


def test_a_joint_test_that_asks_too_little_would_be_caught(monkeypatch):
    monkeypatch.setattr(joint, "critical_value", lambda _: 1.1)
    assert sum(is_fooled("the whole of four unequal batches", seed) for seed in range(20)) > 4


@pytest.mark.parametrize(
    ("wanted", "rows", "minority", "target"),
    [
        (None, 1_000, "1/2", Target(0.95, 50)),
        (None, 1_000, "0.02", Target(0.996, 4)),
        (None, 600, "0", Target(0.99, 6)),
        (0.9, 1_000, "0.02", Target(0.9, 100, is_trivial=True)),
        (0.95, 19, "1/2", Target(0.95, 0)),
    ],
)
def test_the_allowance(wanted, rows, minority, target):
    assert target_for(wanted, rows, Fraction(minority)) == target
