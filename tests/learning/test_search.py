"""The course of a search: when its audit starts, looks, follow-ups, stops and appends."""

import numpy as np
import pytest

from rowcall.domain.nouns import AskReason, State
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.audit.search_yield import rank_strata, stratum_sizes, yield_rates
from tests.learning.audit_rig import Project
from tests.learning.recall_scenarios import SOUGHT, found_count, missed_rows, true_recall


def clear_search(rows=4_000, plain=100, hidden=0, seed=0, **options):
    """The first `plain` rows are ranked first. The next `hidden` are of the class too, and last."""
    truth = (np.arange(rows) < plain + hidden).astype(int)
    chances = np.random.default_rng(seed).uniform(0.001, 0.01, rows)
    chances[:plain], chances[plain : plain + hidden] = np.linspace(0.99, 0.9, plain), 0.0001
    options = {"automatic": True, "target_recall": 0.9, "queue": 40} | options
    return Project(truth, np.zeros(rows, int), chances, seed=seed, sought=SOUGHT, **options)


def until(project, is_reached):
    while not is_reached(project.advance()):
        assert len(project.outcome.ask)
        project.answer(project.outcome.ask)
    return project.outcome


def until_audit(project):
    return until(project, lambda outcome: outcome.phase == State.AUDITING)


def test_the_audit_waits_for_the_search_to_run_dry_and_then_proves_the_target():
    project = clear_search()
    until_audit(project)
    assert found_count(project) == 100
    assert len(project.answers) < 500
    certificate = project.finish().certificate
    assert len(project.answers) < 1_600
    assert (certificate.found, certificate.sought_class) == (100, SOUGHT)
    assert 0.9 <= certificate.recall_at_least == 100 / (100 + certificate.missed_at_most)
    assert certificate.accuracy_at_least is None
    assert "relative to people's answers" in certificate.limits[0]
    assert project.outcome.outlook.recall_at_least == certificate.recall_at_least


def test_the_bound_is_by_count_in_the_search_and_rises_in_the_audit():
    project = clear_search()
    assert project.advance().outlook.recall_at_least == 0
    project.answer(range(50))
    assert project.advance().outlook.recall_at_least == 50 / 4_000
    bounds = []
    until_audit(project)
    while not project.outcome.certificate:
        project.answer(project.outcome.ask)
        bounds.append(project.advance().outlook.recall_at_least)
    assert bounds == sorted(bounds)
    assert len(set(bounds)) > 10


def test_the_answers_left_hold_the_true_cost():
    project = clear_search()
    outlook, given = until_audit(project).outlook, len(project.answers)
    project.finish()
    assert outlook.answers_left_low <= len(project.answers) - given <= outlook.answers_left_high
    assert outlook.estimated_missing < 5


def test_a_class_with_no_rows_is_searched_for_to_the_end():
    project = clear_search(rows=300, plain=0)
    outcome = project.finish()
    assert (len(project.answers), outcome.certificate.found) == (300, 0)
    assert outcome.detail.startswith("No row of the class was found")


def test_no_label_but_a_persons_finds_a_row():
    project = clear_search()
    project.from_file = dict.fromkeys(range(50), SOUGHT)
    project.rules.append((np.arange(50, 100), SOUGHT))
    assert project.advance().outlook.found == 0
    assert project.finish().certificate.found == 100
    assert set(range(100)) <= set(project.answers)


def test_a_rule_or_a_file_in_mid_audit_leaves_it_running():
    project = clear_search()
    until_audit(project)
    project.answer(project.outcome.ask)
    project.rules.append((np.arange(2_000, 2_100), SOUGHT))
    project.from_file = dict.fromkeys(range(3_000, 3_100), SOUGHT)
    assert project.finish().certificate.found == 100
    assert len(project.state.audits) == 1


@pytest.mark.parametrize(("second_look", "found"), [(True, 100), (False, 99)])
def test_a_no_on_a_row_that_ranks_high_is_asked_again(second_look, found):
    project = clear_search(second_look=second_look)
    project.opinions[0, 7] = 0
    assert project.finish().certificate.found == found


def test_the_certificate_waits_for_a_look_also_when_every_row_is_answered():
    project = clear_search(rows=200, plain=30)
    project.answer(range(200))
    project.doubt = np.where(np.isin(np.arange(200), [50]), 0.3, project.doubt)
    assert not project.advance().certificate
    assert 50 in project.asked_for(AskReason.SECOND_LOOK)
    assert project.finish().certificate.recall_at_least == 1


def test_a_yes_on_an_unlikely_row_counts_only_after_its_look():
    project = clear_search()
    slipped = int(until_audit(project).ask[-1])
    project.opinions[0, slipped] = SOUGHT
    project.answer(project.outcome.ask)
    assert project.advance().outlook.found == 100
    assert project.asked_for(AskReason.SECOND_LOOK) == [slipped]
    certificate = project.finish().certificate
    assert (certificate.found, certificate.changed_by_second_look) == (100, 1)


def test_a_draw_that_finds_a_row_sends_the_search_after_its_like():
    project = clear_search(rows=8_000, hidden=60)
    until(project, lambda outcome: outcome.outlook.found > 100)
    project.doubt = np.where(project.truth == SOUGHT, 0.9, project.doubt)  # The model has learned.
    given = len(project.answers)
    until(project, lambda outcome: outcome.outlook.found == 160)
    assert len(project.answers) - given < 250
    assert project.finish().certificate.recall_at_least >= 0.9
    assert len(project.answers) < 4_000


def test_a_stop_in_the_search_spends_no_risk_and_going_on_searches_again():
    project = clear_search()
    project.answer(range(50))
    stopped = project.advance(stopped_rows=4_000)
    assert (stopped.phase, stopped.certificate.recall_at_least) == (State.CERTIFIED, 50 / 4_000)
    project.answer([50])  # It was leased before the stop.
    assert project.advance().certificate.found == 51
    resumed = project.advance(stopped_rows=0)
    assert (resumed.phase, resumed.ask[0]) == (State.LABELING, 51)
    assert 1 in resumed.shortfalls
    project.finish()
    assert project.state.audits[-1].attempt == 1


def test_a_stop_in_the_audit_keeps_its_bound_and_its_draws():
    project = clear_search()
    reached = until(project, lambda outcome: outcome.outlook.recall_at_least > 0.6).outlook
    stopped = project.advance(stopped_rows=4_000)
    assert stopped.certificate.recall_at_least == reached.recall_at_least < 0.9
    assert not len(stopped.ask)
    assert project.advance(stopped_rows=0).outlook.audited_rows == reached.audited_rows
    assert project.finish().certificate.recall_at_least >= 0.9
    assert len(project.state.audits) == 1


def test_rows_appended_after_a_stop_are_searched_to_the_target():
    project = clear_search()
    later, project.doubt = slice(3_000, 3_040), project.doubt.copy()
    project.truth[later], project.opinions[:, later], project.doubt[later] = SOUGHT, SOUGHT, 0.9
    project.resize(3_000)
    project.answer(range(50))
    project.advance(stopped_rows=3_000)
    project.resize(4_000)
    outcome = project.finish()
    assert [each.found for each in outcome.certificates.values()] == [50, 40]
    assert outcome.certificates[2].recall_at_least >= 0.9
    assert outcome.certificate.recall_at_least <= true_recall(project)


def test_skips_hold_the_certificate_back_but_do_not_end_the_audit():
    project = clear_search(rows=1_000, plain=20, target_recall=0.95)
    until_audit(project)
    skipped = project.outcome.ask[:3].tolist()
    project.skipped.update(skipped)
    outcome = project.finish()
    assert (outcome.phase, outcome.outlook.recall_at_least) == (State.AUDITING, 20 / 23)
    assert "skipped" in outcome.detail
    project.answer(skipped)
    assert project.advance().certificate
    assert len(project.state.audits) == 1


def test_an_early_skip_does_not_say_that_a_certificate_is_out_of_reach():
    project = clear_search()
    project.answer([0])
    project.skipped.add(1)
    assert "skipped" not in project.advance().detail


def test_undoing_found_rows_takes_the_certificate_back():
    project = clear_search()
    project.finish()
    for row in range(30):
        del project.answers[row]
    assert not project.advance().certificate
    assert project.outcome.outlook.recall_at_least <= true_recall(project)
    assert project.finish().certificate
    assert not len(missed_rows(project))


@pytest.mark.parametrize("rows", [0, 1, 9, 10, 11, 500, 100_000])
def test_strata_follow_the_rank_and_hold_every_row(rows):
    chances = np.random.default_rng(rows).random(rows)
    strata = rank_strata(chances)
    assert (np.diff(strata[np.argsort(-chances)].astype(int)) >= 0).all()
    assert np.array_equal(np.bincount(strata, minlength=len(stratum_sizes(0))), stratum_sizes(rows))


def test_the_longer_a_search_stays_dry_the_fewer_rows_seem_left():
    counts = stratum_sizes(10_000)
    left = [
        counts @ yield_rates(np.arange(200 + dry) < 200, 200, counts).likely for dry in (0, 50, 500)
    ]
    assert left[0] > 50
    assert left[0] > left[1] > left[2]
    assert left[2] < 5


def test_the_certificate_waits_for_the_third_look_that_a_split_needs():
    project = clear_search(rows=200, plain=30)
    project.opinions[0, 7] = 0
    project.answer(range(200))
    assert project.finish().certificate.found == 30
    assert project.looks[7] == [0, SOUGHT, SOUGHT]


def test_a_stop_and_going_on_skip_no_look():
    project = clear_search(rows=200, plain=30)
    project.opinions[0, 7] = 0
    project.answer(range(200))
    assert project.advance(stopped_rows=200).certificate.found == 29
    assert project.advance(stopped_rows=0).detail.startswith("Checking some answers once more")
    assert project.finish().certificate.found == 30


def test_a_no_in_the_audit_is_asked_again_and_stays_a_no_for_the_test():
    project = clear_search()
    project.answer([*range(90), *range(3_000, 3_040)])
    project.opinions[0, 95:100] = 0
    project.ask_for_audit()
    until(project, lambda _: [project.answers.get(row) for row in range(95, 100)] == [SOUGHT] * 5)
    evidence = Evidence(project.frozen(), project.known(), 1)
    assert len(project.state.audits) == 1
    assert set(range(95, 100)) <= set(evidence.found)
    assert evidence.corrected == len(evidence.found) - 90 - 5


def test_a_stop_that_meets_an_append_covers_the_rows_that_there_were():
    project = clear_search()
    project.answer(range(50))
    outcome = project.advance(stopped_rows=3_000)
    assert [each.rows for each in project.state.audits] == [range(3_000)]
    assert (outcome.phase, outcome.certificates[1].found) == (State.LABELING, 50)
    assert outcome.ask.min() >= 3_000


def test_a_stop_keeps_the_estimate_of_the_missing_rows():
    project = clear_search(rows=4_000, plain=300)
    until(project, lambda outcome: outcome.outlook.found >= 80)
    before = project.outcome.outlook.estimated_missing
    assert project.advance(stopped_rows=4_000).outlook.estimated_missing == before > 20


def test_going_on_starts_no_audit_that_nobody_asked_for():
    project = clear_search(rows=1_000, automatic=False)
    project.answer(range(50))
    assert project.advance(stopped_rows=1_000).certificate
    project.advance(stopped_rows=0)
    assert project.finish().phase == State.FINISHED
    assert len(project.state.audits) == 1


def test_a_long_audit_waits_for_a_longer_search():
    project = clear_search(rows=11_000, plain=150)
    outlook = until_audit(project).outlook
    assert 0.1 * outlook.answers_left <= len(project.answers) - 150 < 0.3 * outlook.answers_left
