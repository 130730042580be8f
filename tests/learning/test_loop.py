"""From labeling to auditing to a certificate, and back."""

import numpy as np
import pandas as pd
import pytest

from rowcall.domain.audit import Goal
from rowcall.domain.method_settings import PROJECT_METHODS
from rowcall.domain.nouns import AskReason, State
from rowcall.learning.arrays import no_rows
from rowcall.learning.features.pool import Pool
from rowcall.learning.loop import Loop, LoopState
from rowcall.learning.methods.registry import METHODS
from rowcall.learning.task import Task
from tests.learning.audit_rig import Project, project_with
from tests.learning.test_contract import through_disk
from tests.support.labels import known_labels


def started(seed=0, rows=3_000, errors=0.01, **options):
    project = project_with(np.random.default_rng(seed), rows, errors, **options)
    project.answer(range(10))
    return project


def certified(**options):
    project = started(requested=True, **options)
    assert project.finish().phase == State.CERTIFIED
    return project


def certified_by_itself():
    project = started(automatic=True)
    assert project.finish().phase == State.CERTIFIED
    return project


def audits(project):
    return len(project.state.audits)


def order(project):
    return project.frozen().order.tolist()


def test_a_good_model_is_certified_by_itself_and_the_certificate_adds_up():
    project = started(automatic=True)
    outcome = project.finish()
    certificate, given = outcome.certificate, len(project.answers)
    assert (outcome.phase, outcome.outlook.answers_left) == (State.CERTIFIED, 0)
    assert 70 < certificate.audited_rows < given < 500
    assert 0.95 <= certificate.accuracy_at_least <= 1 - len(project.wrong_rows()) / 3_000
    assert certificate.model_labeled_rows == 3_000 - given
    assert (1 - certificate.model_accuracy_at_least) * (3_000 - given) == pytest.approx(
        (1 - certificate.accuracy_at_least) * 3_000
    )
    drawn = order(project)[: certificate.audited_rows]
    assert certificate.errors_found == (project.said[drawn] != project.truth[drawn]).sum()
    assert [c.audited for c in certificate.classes] == np.bincount(project.truth[drawn]).tolist()
    labels = project.said.copy()
    labels[list(project.answers)] = list(project.answers.values())
    assert [each.rows for each in certificate.classes] == np.bincount(labels).tolist()


def test_it_does_not_start_unasked_and_a_request_starts_it_at_once():
    project = started()
    for _ in range(20):
        project.answer(project.advance().ask)
    assert project.outcome.phase == State.LABELING
    outcome = project.request()
    assert (outcome.phase, set(outcome.reasons)) == (State.AUDITING, {AskReason.AUDIT})
    assert outcome.relabeled
    assert project.request().phase == State.AUDITING
    assert audits(project) == 1


def test_a_request_without_labels_waits_for_a_model():
    project = project_with(np.random.default_rng(0), errors=0.01, requested=True)
    assert (project.advance().phase, project.outcome.scorer) == (State.LABELING, None)
    assert project.finish().phase == State.CERTIFIED


def test_the_queue_is_the_next_unanswered_rows_and_only_a_prefix_counts():
    project = started(requested=True, second_look=False)
    ask = project.advance().ask.tolist()
    project.answer([ask[0], *ask[2:5], *order(project)[20:400]])
    outcome = project.advance()
    assert outcome.ask.tolist() == [ask[1], *ask[5:], *order(project)[400:404]]
    assert (outcome.outlook.audited_rows, outcome.certificate) == (1, None)


def test_an_audit_round_needs_no_model_and_keeps_the_frozen_labels_after_a_restart():
    project = started(requested=True)
    project.answer(project.advance().ask)
    frozen, labels = project.state.arrays["frozen 1"], project.said.copy()
    project.said, project.steps = 1 - project.said, 0
    project.restart()
    outcome = project.advance()
    assert outcome.state.arrays["frozen 1"] is frozen
    assert (project.steps, outcome.relabeled) == (0, False)
    assert (project.model_labels() == labels).all()
    assert outcome.scorer(np.arange(5)).shape == (5, 2)


def test_a_labeling_round_scores_only_a_sample_of_a_large_table():
    project = started(rows=200_000, automatic=True)
    project.answer(range(100))
    assert project.advance().outlook.answers_left > 0
    assert project.rows_scored < 5_000


@pytest.mark.parametrize("seed", range(12))
def test_whatever_happens_a_repeat_changes_nothing_and_a_certificate_meets_the_target(seed):
    rng = np.random.default_rng(seed)
    size, errors = rng.choice([12, 60, 600]), rng.choice([0.01, 0.1])
    project = started(seed, size, errors, hidden=seed % 2, automatic=True, queue=30)
    for _ in range(25):
        first = project.advance(target_accuracy=[None, None, 0.8, 0.9, 1][rng.integers(5)])
        project.state = through_disk(first.state)
        project.restart()
        again = project.advance()
        for name in ("phase", "detail", "outlook", "certificate", "report"):
            assert getattr(again, name) == getattr(first, name)
        assert again.ask.tolist() == first.ask.tolist()
        np.testing.assert_equal(again.state.arrays, first.state.arrays)
        assert again.state.audits == first.state.audits
        looks = set(project.asked_for(AskReason.SECOND_LOOK))
        assert looks <= set(project.answers)
        assert not (set(first.ask) - looks) & {*project.answers, *project.skipped}
        if first.certificate:
            assert first.certificate.accuracy_at_least >= first.outlook.target_accuracy
        project.skipped.update(first.ask[: rng.integers(2)].tolist())
        project.answer(first.ask[rng.integers(2) :])
        if rng.random() < 0.3 and project.answers:
            del project.answers[rng.choice(list(project.answers))]


def test_the_risk_of_a_voided_audit_stays_spent():
    project = certified()
    first = order(project)
    project.void_audit()
    outcome = project.advance()
    assert (outcome.phase, outcome.certificate) == (State.LABELING, None)
    assert "frozen 1" not in outcome.state.arrays
    project.request()
    assert audits(project) == 2
    assert order(project)[:20] != [row for row in first if row not in project.answers][:20]
    assert project.finish().certificate.audited_rows > 110
    assert not project.outcome.shortfalls


@pytest.mark.parametrize("is_undone", [False, True])
def test_a_changed_audit_answer_withdraws_until_a_further_draw(is_undone):
    project = certified(second_look=False)
    project.answer(order(project)[:500])
    project.advance()
    row = order(project)[450]
    if is_undone:
        del project.answers[row]
        assert project.advance().ask[0] == row
    project.answers[row] = 1 - project.truth[row]
    outcome = project.advance()
    assert (outcome.phase, outcome.certificate) == (State.AUDITING, None)
    assert "changed or undone" in outcome.shortfalls[1]
    project.answer(outcome.ask[:1])
    assert project.advance().certificate.audited_rows == 501


def test_raising_the_target_goes_on_with_the_audit_and_lowering_it_certifies_at_once():
    project = certified(errors=0.003)
    before = project.outcome.certificate
    assert project.advance(target_accuracy=0.98).phase == State.AUDITING
    assert "raised" in project.outcome.shortfalls[1]
    assert project.advance(target_accuracy=0.9).certificate == before
    project.advance(target_accuracy=0.98)
    assert project.finish().certificate.accuracy_at_least >= 0.98
    assert audits(project) == 1


def test_a_hopeless_audit_is_dropped_and_teaches_the_estimate():
    project = started(errors=0.3, hidden=True, requested=True)
    project.doubt = project.doubt / 100
    assert project.advance().outlook.estimated_accuracy is None
    while project.advance().phase == State.AUDITING:
        project.answer(project.outcome.ask)
    assert len(project.answers) < 150
    assert project.outcome.outlook.accuracy_high < 0.9
    assert project.finish().certificate.accuracy_at_least <= 1 - len(project.wrong_rows()) / 3_000


def test_an_audit_that_goes_well_is_kept_however_unsure_the_model_is():
    project = started(errors=0, requested=True)
    project.doubt = np.full(3_000, 0.45)
    assert (project.finish().phase, audits(project)) == (State.CERTIFIED, 1)
    assert len(project.answers) < 120


def test_an_ended_method_is_audited_to_the_end_or_else_finishes():
    assert started(budget=10).advance().phase == State.FINISHED
    project = started(rows=600, errors=0.3, budget=10, automatic=True)
    assert project.advance().phase == State.AUDITING
    assert (project.finish().phase, audits(project)) == (State.CERTIFIED, 1)


@pytest.mark.parametrize(("rows", "left"), [(1, 0), (3, 0), (19, 0), (20, 1)])
def test_a_tiny_table_ends_by_counting(rows, left):
    truth = np.arange(rows) % 2
    project = Project(truth, 1 - truth, 0.4, queue=1, automatic=True)
    certificate = project.finish().certificate
    assert (certificate.model_labeled_rows, certificate.accuracy_at_least) == (
        left,
        1 - left / rows,
    )


def test_skipped_and_undone_rows_count_as_wrong():
    plain, project = certified(errors=0), started(errors=0, requested=True)
    project.skipped.update(range(100, 175))
    certificate = project.finish().certificate
    assert certificate.audited_rows >= 1.7 * plain.outcome.certificate.audited_rows
    assert "count as wrong: 75." in certificate.limits[-1]
    for row in range(5):
        del plain.answers[row]
    bound = plain.outcome.certificate.accuracy_at_least
    assert plain.advance(target_accuracy=0.9).certificate.accuracy_at_least == pytest.approx(
        bound - 5 / 3_000
    )


def test_too_many_skips_end_the_audit_and_start_no_other():
    project = started(rows=400, automatic=True, requested=True)
    project.skipped.update(project.advance().ask.tolist())
    project.skipped.update(project.advance().ask[:1].tolist())
    assert project.request().phase == State.LABELING
    outcome = project.finish()
    assert (outcome.phase, outcome.outlook.answers_left) == (State.FINISHED, None)
    assert "skipped" in outcome.detail
    assert audits(project) == 1
    assert project.advance(target_accuracy=0.9).certificate.accuracy_at_least == 379 / 400


@pytest.mark.parametrize("found", [0, 0.1, 0.4])
@pytest.mark.parametrize("seed", range(3))
def test_a_class_of_two_percent_is_not_certified_while_it_is_mostly_missed(seed, found):
    place = np.random.default_rng(seed).permutation(2_000)
    truth, said = (place < 40).astype(int), (place < 40 * found).astype(int)
    project = Project(truth, said, 0.001, seed=seed, queue=50, automatic=True)
    assert project.finish().phase == State.CERTIFIED
    assert len(project.wrong_rows()) < 20


def test_a_table_of_one_class_has_a_target_of_99_percent():
    truth = np.zeros(600, dtype=int)
    project = Project(truth, truth, 0.002, automatic=True)
    outcome = project.finish()
    assert outcome.outlook.target_accuracy == 0.99 <= outcome.certificate.accuracy_at_least
    assert len(project.answers) < 400


def test_a_target_that_the_largest_class_meets_is_pointed_out():
    truth = (np.arange(2_000) % 50 == 0).astype(int)
    for target, is_trivial in ((0.95, True), (0.99, False), (None, False)):
        project = Project(truth, truth, 0.002, automatic=True, target_accuracy=target)
        project.answer(range(100))
        assert project.advance().outlook.is_target_trivial == is_trivial
        assert ("largest class" in " ".join(project.finish().certificate.limits)) == is_trivial


def test_a_class_without_an_example_delays_no_certificate_and_is_named():
    project = started(automatic=True)
    project.classes = 3
    project.restart()
    certificate = project.finish().certificate
    assert len(project.answers) <= len(certified_by_itself().answers) + project.queue
    assert [each.turned_up for each in certificate.classes] == [True, True, False]


def test_an_audit_keeps_the_shares_of_the_stakes_that_it_began_with():
    plain, project = certified(errors=0), started(errors=0, requested=True)
    state = project.advance().state
    frozen = {**state.arrays["frozen 1"], "stake_shares": np.full(10, 0.1)}
    project.state = LoopState({**state.arrays, "frozen 1": frozen}, state.audits)
    assert project.finish().certificate.audited_rows > plain.outcome.certificate.audited_rows


@pytest.mark.parametrize("method", PROJECT_METHODS)
def test_every_method_reaches_a_certificate_and_a_fresh_loop_has_its_labels(method):
    truth = np.arange(500) % 2
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 2)) + 4 * truth[:, None])
    task, settings = Task(Pool(frame, 0), 2, 0), PROJECT_METHODS[method](starting_labels=20)
    loop, rows, state, goal = (
        Loop(task, METHODS[method], settings),
        no_rows(),
        LoopState(),
        Goal(automatic=True),
    )
    while len((outcome := loop.advance(known_labels(rows, truth[rows]), state, 20, goal)).ask):
        rows, state = np.append(rows, outcome.ask), outcome.state
    assert outcome.certificate.model_labeled_rows > 250
    fresh = Loop(task, METHODS[method], settings)
    again = fresh.advance(known_labels(rows, truth[rows]), through_disk(outcome.state), 20, goal)
    (scores,) = fresh.score(again)
    assert (scores.labels == truth).mean() > 0.95
    everything, unanswered = task.pool.features(np.arange(500)), np.setdiff1d(range(500), rows)
    assert scores.probabilities[unanswered] == pytest.approx(
        outcome.scorer(everything)[unanswered], abs=1e-3
    )
    assert again.scorer(everything) == pytest.approx(outcome.scorer(everything), abs=1e-4)
