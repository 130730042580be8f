"""The forecast of an audit's length, against audits that are really drawn."""

from dataclasses import replace

import numpy as np
import pytest

from rowcall.learning.audit.betting import SHARES, Draws, threshold
from rowcall.learning.audit.forecast import Capital, Unasked
from rowcall.learning.audit.frozen import draw_order
from rowcall.learning.audit.ranges import ErrorRates

COUNTS = np.array([7_000.0, 2_500, 500])
ALLOWANCE = 500


def unasked(*error_rates):
    return Unasked(COUNTS, ErrorRates.certain(np.array(error_rates)), ALLOWANCE)


def drawn_length(rows, seed):
    grades = np.repeat(np.arange(3), COUNTS.astype(int))
    places = np.concatenate([np.arange(count) for count in COUNTS])
    is_wrong, weights = places < (COUNTS * rows.rates.likely)[grades], rows.weights()[grades]
    order = draw_order(np.arange(len(grades)), weights, seed, 1)
    for length in range(5, len(order), 5):
        draws = Draws(is_wrong[order[:length]], weights[order[:length]], weights.sum(), SHARES)
        if draws.refute(ALLOWANCE + 1 + draws.wrong.sum(), 1):
            return length
    raise AssertionError("The audit proved nothing")


@pytest.mark.parametrize("rates", [(0, 0, 0), (0.002, 0.02, 0.2), (0.02, 0.02, 0.02)])
def test_the_forecast_is_near_the_mean_length_of_real_audits(rates):
    rows = unasked(*rates)
    lengths = [drawn_length(rows, seed) for seed in range(40)]
    assert 0.8 < rows.audit_length(1) / np.mean(lengths) < 1.3


def test_more_errors_a_later_audit_and_a_stricter_target_each_take_longer():
    rows = unasked(0.002, 0.02, 0.2)
    assert unasked(0.004, 0.04, 0.4).audit_length(1) > rows.audit_length(1)
    assert rows.audit_length(2) > rows.audit_length(1)
    assert replace(rows, allowance=300).audit_length(1) > rows.audit_length(1)


def test_capital_that_is_earned_already_shortens_the_rest():
    rows = unasked(0.002, 0.02, 0.2)
    ahead = Capital(SHARES, Capital().log_capitals + threshold(1) / 2)
    assert 0 < rows.draws_left(1, rows.weights(), ahead) < 0.75 * rows.audit_length(1)


def test_no_forecast_exceeds_asking_about_all_but_the_allowed_rows():
    hopeless = unasked(1, 1, 1)
    assert hopeless.audit_length(1) <= COUNTS.sum() - ALLOWANCE
    assert hopeless.cost_with_training(1, labels=100) <= COUNTS.sum() - ALLOWANCE


def test_training_first_pays_only_while_there_are_too_many_errors():
    poor, good = unasked(0.02, 0.15, 0.45), unasked(0, 0, 0.01)
    assert poor.cost_with_training(1, labels=100) < poor.audit_length(1)
    assert good.cost_with_training(1, labels=100) > good.audit_length(1)


def test_doubtful_rows_weigh_more_and_none_less_than_one():
    assert unasked(0.002, 0.02, 0.2).weights()[0] == 1
    assert (np.diff(unasked(0.002, 0.02, 0.2).weights()) > 0).all()


def test_the_order_of_the_groups_does_not_matter():
    rows, order = unasked(0.002, 0.05, 0.4), [2, 0, 1]
    mixed = Unasked(COUNTS[order], ErrorRates.certain(rows.rates.likely[order]), ALLOWANCE)
    assert mixed.weights() == pytest.approx(rows.weights()[order])
    assert mixed.cost_with_training(1, 100) == pytest.approx(rows.cost_with_training(1, 100))


def test_questions_remove_the_worst_labels_that_training_cannot_mend():
    by_model = unasked(0.002, 0.02, 0.9)
    by_file = replace(by_model, is_trainable=np.zeros(3, dtype=bool))
    assert by_model.cost_with_training(1, 100) < by_file.cost_with_training(1, 100) < 700
    assert by_file.cost_with_training(1, 100) == by_file.cost_with_training(1, 10_000)
    assert by_file.cost_with_training(1, 100) < by_file.audit_length(1)


def test_the_range_of_errors_has_both_the_rates_uncertainty_and_chance():
    certain = unasked(0.01, 0.02, 0.2)
    rates = certain.rates.likely
    unsure = replace(certain, rates=ErrorRates(rates / 2, rates, 2 * rates))
    assert unsure.errors.low < certain.errors.low < 220 < certain.errors.high < unsure.errors.high
    assert unsure.errors.likely == pytest.approx(220)
    assert unasked(1e-4, 1e-4, 0.02).errors.low == 0
