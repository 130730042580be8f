"""The forecast of an audit's length, against audits that are really drawn."""

from dataclasses import replace

import numpy as np
import pytest

from rowcall.learning.audit.betting import Draws, pooled, threshold
from rowcall.learning.audit.forecast import Capital, Unasked
from rowcall.learning.audit.frozen import draw_order

COUNTS = np.array([7_000.0, 2_500, 500])
ALLOWANCE = 500


def unasked(*error_rates):
    return Unasked(COUNTS, np.array(error_rates), ALLOWANCE)


def drawn_length(rows, seed):
    grades = np.repeat(np.arange(3), COUNTS.astype(int))
    places = np.concatenate([np.arange(count) for count in COUNTS])
    is_wrong, weights = places < (COUNTS * rows.error_rates)[grades], rows.weights()[grades]
    order = draw_order(np.arange(len(grades)), weights, seed, 1)
    for length in range(5, len(order), 5):
        draws = Draws(is_wrong[order[:length]], weights[order[:length]], weights.sum())
        if pooled(draws.log_capitals(ALLOWANCE + 1 + draws.wrong.sum())).max() >= threshold(1):
            return length
    raise AssertionError("The audit proved nothing")


@pytest.mark.parametrize("rates", [(0, 0, 0), (0.002, 0.02, 0.2), (0.02, 0.02, 0.02)])
def test_the_forecast_is_near_the_mean_length_of_real_audits(rates):
    rows = unasked(*rates)
    lengths = [drawn_length(rows, seed) for seed in range(40)]
    # It follows the expected capital, so it misses the lucky early ends and tends to be long.
    assert 0.8 < rows.audit_length(1) / np.mean(lengths) < 1.4


def test_more_errors_a_later_audit_and_a_stricter_target_each_take_longer():
    rows = unasked(0.002, 0.02, 0.2)
    assert unasked(0.004, 0.04, 0.4).audit_length(1) > rows.audit_length(1)
    assert rows.audit_length(2) > rows.audit_length(1)
    assert replace(rows, allowance=300).audit_length(1) > rows.audit_length(1)


def test_capital_that_is_earned_already_shortens_the_rest():
    rows = unasked(0.002, 0.02, 0.2)
    ahead = Capital(Capital().log_capitals + threshold(1) / 2)
    assert 0 < rows.draws_left(1, rows.weights(), ahead) < 0.75 * rows.audit_length(1)


def test_no_forecast_exceeds_asking_about_all_but_the_allowed_rows():
    hopeless = Unasked(COUNTS, np.ones(3), ALLOWANCE)
    assert hopeless.audit_length(1) <= COUNTS.sum() - ALLOWANCE
    assert hopeless.cost_with_training(1, labels=100) <= COUNTS.sum() - ALLOWANCE


def test_training_first_pays_only_while_there_are_too_many_errors():
    poor, good = unasked(0.02, 0.15, 0.45), unasked(0, 0, 0.01)
    assert poor.cost_with_training(1, labels=100) < poor.audit_length(1)
    assert good.cost_with_training(1, labels=100) > good.audit_length(1)


def test_doubtful_rows_weigh_more_and_none_less_than_one():
    assert unasked(0.002, 0.02, 0.2).weights()[0] == 1
    assert (np.diff(unasked(0.002, 0.02, 0.2).weights()) > 0).all()
