"""The proof of recall, through the real loop with a set ranking."""

from functools import cache

import numpy as np
import pytest

from rowcall.learning.audit import evidence
from rowcall.learning.audit.betting import RISK, Draws
from rowcall.learning.audit.frozen import Frozen
from rowcall.learning.audit.target import recall_of, recall_target
from tests.learning.recall_scenarios import NAMES, is_fooled

RUNS, MOST_FALSE = 15, 3  # At a rate of 5%, four in 15 have a chance of 0.5%.
HIDDEN = "a group that looks like the other rows"


@cache
def false_certificates(scenario):
    return sum(is_fooled(scenario, seed) for seed in range(RUNS))


@pytest.mark.parametrize("scenario", NAMES)
def test_no_scenario_fools_the_audit(scenario):
    assert false_certificates(scenario) <= MOST_FALSE


def test_false_certificates_stay_within_the_risk():
    assert sum(map(false_certificates, NAMES)) <= RISK * RUNS * len(NAMES)


def test_draws_that_overlook_their_finds_would_be_caught(monkeypatch):
    def blind(wrong, **rest):
        return Draws(np.zeros_like(wrong), **rest)

    monkeypatch.setattr(evidence, "Draws", blind)
    assert false_certificates.__wrapped__(HIDDEN) > MOST_FALSE


def test_an_order_that_follows_the_ranking_would_be_caught(monkeypatch):
    """As a stopping rule that takes the latest answers for random ones does."""

    def ranked(frozen):
        order = frozen.order[np.argsort(-frozen.probabilities[frozen.order, 1], kind="stable")]
        places = frozen.places.copy()
        places[order] = np.arange(len(order))
        return vars(frozen) | {"order": order, "places": places}

    monkeypatch.setattr(Frozen, "saved", ranked)
    assert false_certificates.__wrapped__(HIDDEN) > MOST_FALSE


@pytest.mark.parametrize(
    ("wanted", "found", "allowance"),
    [(0.95, 0, 0), (0.95, 18, 0), (0.95, 19, 1), (0.95, 45, 2), (0.9, 900, 100), (1, 500, 0)],
)
def test_the_rows_that_may_be_missed(wanted, found, allowance):
    assert recall_target(wanted, found).allowance == allowance


def test_the_allowance_is_the_largest_that_meets_the_target():
    rng = np.random.default_rng(0)
    for percent, found in zip(rng.integers(1, 101, 500), rng.integers(1, 5_000, 500), strict=True):
        wanted, found = int(percent) / 100, int(found)
        allowance = recall_target(wanted, found).allowance
        assert recall_of(found, allowance) >= wanted > recall_of(found, allowance + 1)
