"""The posterior over a model's errors, and the ranges and decisions that come from it."""

import numpy as np
import pytest
from scipy.special import expit

from rowcall.learning.audit.betting import SHARES, Draws
from rowcall.learning.audit.calibration import ErrorCounts
from rowcall.learning.audit.forecast import Capital, Unasked
from rowcall.learning.audit.outlook import with_proof
from rowcall.learning.audit.posterior import Signs, model_rates
from rowcall.learning.audit.prospects import Prospects
from rowcall.learning.audit.ranges import ErrorRates
from rowcall.learning.audit.readiness import Estimate
from rowcall.learning.audit.scores import LOG_ODDS
from rowcall.learning.audit.target import Target

NOTHING = ErrorCounts(np.zeros(len(LOG_ODDS)), np.zeros(len(LOG_ODDS)))


def by_grade(rows, middle, spread):
    shares = np.exp(-(((LOG_ODDS - middle) / spread) ** 2) / 2) * (LOG_ODDS <= 0)
    return rows * shares / shares.sum()


def signs(rows=5_000, middle=-6, spread=1.5, examples=(50, 50)):
    return Signs(by_grade(rows, middle, spread), np.array([1, 1]), np.array(examples))


def checks(count, wrong_share, middle=0, spread=0.3):
    checked = by_grade(count, middle, spread)
    return ErrorCounts(checked, wrong_share * checked)


def estimate(shown, record=NOTHING, draws=None):
    rows = round(shown.counts.sum())
    target = Target(0.95, rows // 20)
    unasked = Unasked(shown.counts, model_rates(shown, record, draws), target.allowance)
    labels = int(shown.examples.sum())
    return Estimate(rows, target, unasked, labels, labels, record, NOTHING, 1)


def errors(*given):
    return estimate(*given).unasked.errors


def test_more_rows_near_a_boundary_mean_more_errors_whatever_the_scale_of_the_doubt():
    assert errors(signs(spread=3)).likely > 5 * errors(signs(spread=1.5)).likely
    halved = errors(signs(middle=-3, spread=1.5)).likely
    assert halved == pytest.approx(errors(signs(middle=-6, spread=3)).likely, rel=0.35)


def test_a_class_without_an_example_counts_only_while_new_classes_turn_up():
    usual = errors(signs(spread=3, examples=[20, 20])).likely
    assert errors(signs(spread=3, examples=[20, 20] + [0] * 40)).likely < 1.1 * usual
    assert errors(signs(spread=3, examples=[1] * 40 + [0] * 40)).likely > 1.4 * usual


def test_a_sure_model_that_is_often_wrong_is_not_believed():
    outlook = estimate(signs(middle=-8, spread=0.5), checks(40, 0.67, -8, 0.5)).outlook()
    assert outlook.accuracy_low < 0.33 < outlook.accuracy_high < 0.7


@pytest.mark.parametrize("true_share", [0.01, 0.06, 0.3])
def test_draws_outweigh_the_prior_and_the_range_holds_the_truth(true_share):
    rng, shown = np.random.default_rng(0), signs(spread=2.5)
    ranges = []
    for _ in range(300):
        checked = rng.multinomial(400, shown.counts / shown.counts.sum())
        draws = ErrorCounts(checked, rng.binomial(checked, true_share))
        ranges.append(errors(shown, NOTHING, draws))
    low, _, high = np.array(ranges).T / 5_000
    assert ((low <= true_share) & (true_share <= high)).mean() >= 0.85
    assert (high - low).max() < 0.1


def test_nothing_is_shown_before_any_check_until_a_range_is_due():
    early = estimate(signs(examples=[10, 10])).outlook()
    assert (early.accuracy_low, early.estimated_accuracy, early.answers_left) == (None, None, None)
    assert estimate(signs(examples=[20, 20]), checks(20, 0.3)).outlook().accuracy_low > 0.9
    due = estimate(signs(middle=-1)).outlook()
    assert 0 < due.accuracy_low < due.estimated_accuracy < due.accuracy_high < 1
    assert 0 < due.answers_left_low < due.answers_left <= due.answers_left_high <= 5_000


def test_a_proof_lifts_the_low_end():
    outlook = estimate(signs(spread=2.3)).outlook()
    proved = with_proof(outlook, 0.95)
    assert outlook.accuracy_low < proved.accuracy_low == 0.95
    assert proved.accuracy_high == outlook.accuracy_high


def test_a_batch_that_a_good_model_labels_is_audited_at_once():
    batch, record = signs(1_500, examples=[125, 125]), checks(30, 0.4) + checks(60, 0, -6, 1.5)
    assert estimate(batch, record).favours_audit
    assert not estimate(batch).favours_audit
    assert not estimate(signs(1_500, -3, 2, [125, 125]), checks(90, 0.5)).favours_audit


def test_no_audit_starts_while_most_questions_find_an_error():
    assert estimate(signs(spread=1), checks(40, 0.5)).favours_audit
    assert not estimate(signs(spread=1), checks(40, 0.7)).favours_audit


def test_a_batch_without_open_rows_has_no_errors():
    assert errors(signs(rows=0)) == (0, 0, 0)


@pytest.mark.parametrize(
    ("draws", "wrong_share", "is_dropped"), [(20, 0.2, False), (100, 0.2, True), (50, 0, False)]
)
def test_only_an_audit_that_had_its_trial_and_goes_badly_is_dropped(draws, wrong_share, is_dropped):
    shown, weights = signs(), np.ones(len(LOG_ODDS))
    unasked = estimate(shown, NOTHING, checks(draws, wrong_share, -6, 1.5)).unasked
    wrong = np.arange(draws) < wrong_share * draws
    capital = Capital.of(Draws(wrong, np.ones(draws), 5_000, SHARES), 251 + wrong.sum())
    prospects = Prospects(unasked, weights, capital, draws, 1, 100 + draws)
    assert prospects.restart_is_cheaper == is_dropped
    assert prospects.answers_left.low >= 1


def test_a_logistic_fit_follows_the_record_and_narrows_with_it():
    true_rates, prior = expit(0.4 * LOG_ODDS), (np.array([0, 0.9]), np.array([3.0, 30]))
    few, many = (
        ErrorCounts(np.full(len(LOG_ODDS), count), count * true_rates).error_rates(*prior)
        for count in (2.0, 200.0)
    )
    assert many.likely == pytest.approx(true_rates, abs=0.02)
    assert ((many.low < true_rates) & (true_rates < many.high)).all()
    assert (many.high / many.low < few.high / few.low).all()
    assert len(few.joined(ErrorRates.certain(np.zeros(3))).high) == len(LOG_ODDS) + 3
