"""Appended rows are certified by themselves, and the whole table by a joint test."""

import numpy as np
import pytest

from rowcall.domain.audit import AuditProgress
from rowcall.domain.nouns import State
from rowcall.learning.audit.batches import next_attempt, open_batches
from rowcall.learning.audit.joint import POWER, critical_value
from tests.learning.audit_rig import project_with


def certified(rows=2_000, room=1_500, **options):
    rng = np.random.default_rng(0)
    project = project_with(rng, rows + room, 0.005, automatic=True, target_accuracy=0.95, **options)
    project.resize(rows)
    assert project.finish().certificate
    return project


def cost_of(project):
    before = len(project.answers)
    project.finish()
    return len(project.answers) - before


def test_a_certified_batch_keeps_its_labels_and_certificate_and_is_not_asked_about():
    project = certified()
    (first,), labels, answered = (
        project.outcome.certificates.values(),
        project.model_labels(),
        set(project.answers),
    )
    project.said = np.append(1 - project.said[:2_000], project.said[2_000:])
    project.resize(3_500)
    assert project.advance().certificate is None

    outcome = project.finish()

    assert min(set(project.answers) - answered) >= 2_000
    assert (project.model_labels()[:2_000] == labels).all()
    old, new = outcome.certificates.values()
    assert (old, new.rows, outcome.certificate.rows) == (first, 1_500, 3_500)
    assert outcome.certificate.audited_rows == old.audited_rows + new.audited_rows
    assert outcome.certificate.accuracy_at_least > 0.945
    assert outcome.state.audits[-1].attempt == 1


def test_one_appended_row_costs_one_answer_and_leaves_the_bound():
    project = certified()
    wrong = (1 - project.outcome.certificate.accuracy_at_least) * 2_000
    for size in (2_001, 2_002, 2_003):
        project.said[size - 1] = 1 - project.truth[size - 1]
        project.resize(size)
        assert cost_of(project) == 1
        assert (1 - project.outcome.certificate.accuracy_at_least) * size <= wrong + 1.001


def test_twenty_appends_are_one_batch_with_all_of_its_risk():
    project = certified()
    for size in range(2_075, 3_501, 75):
        project.resize(size)
        project.request()
    assert project.outcome.phase == State.AUDITING
    assert (project.state.audits[-1].rows, project.state.audits[-1].attempt) == (
        range(2_000, 3_500),
        1,
    )
    assert cost_of(project) <= 140


def test_rows_that_come_during_an_audit_wait_for_its_end():
    project = certified()
    project.resize(3_000)
    project.answer(project.request().ask[:5])
    project.resize(3_500)
    assert project.advance().ask.max() < 3_000
    assert len(project.model_labels()) == 3_500
    assert [each.rows for each in project.finish().certificates.values()] == [2_000, 1_000, 500]


def test_a_bad_batch_is_mended_though_the_table_as_a_whole_would_pass():
    project = certified(rows=10_000, room=300)
    project.said[10_000:10_150] = 1 - project.truth[10_000:10_150]
    project.resize(10_300)
    assert len(project.wrong_rows()) < 0.03 * 10_300
    assert project.finish().certificate
    assert (project.wrong_rows() >= 10_000).sum() <= 15


def test_a_file_that_changes_one_batch_leaves_the_other_certified():
    project = certified()
    project.resize(3_500)
    first, second = project.finish().certificates
    row = next(row for row in range(2_000) if row not in project.answers)
    project.from_file[row] = project.said[row]
    assert project.advance().certificate
    project.from_file[row] = 1 - project.said[row]
    outcome = project.advance()
    assert (list(outcome.certificates), "A file or a rule" in outcome.shortfalls[first]) == (
        [second],
        True,
    )
    assert project.finish().certificate.rows == 3_500
    assert project.model_labels()[row] == project.from_file[row]


def test_an_audit_that_ends_unseen_by_a_round_has_spent_its_risk_if_it_had_an_answer():
    for answered, attempt in ((0, 1), (1, 2)):
        project = project_with(np.random.default_rng(0), errors=0.01)
        project.answer(range(10))
        project.answer(project.request().ask[:answered])
        project.void_audit()
        assert project.request().state.audits[-1].attempt == attempt


def test_open_rows_join_and_take_over_the_risk_that_they_have_spent():
    audits = [
        AuditProgress(1, range(10), 2, is_running=False, is_spent=True),
        AuditProgress(2, range(10, 20), 1, is_running=False, is_spent=True),
        AuditProgress(3, range(20, 30), 4, is_spent=True),
    ]
    assert open_batches(audits, 35) == [range(20), range(30, 35)]
    assert [next_attempt(audits, each) for each in open_batches(audits, 35)] == [3, 1]


@pytest.mark.parametrize("sizes", [[1], [1, 1], [10_000, 1], [50, 5, 1, 20], [1] * 40])
def test_the_joint_statistic_passes_its_critical_value_one_time_in_twenty(sizes):
    weights = np.array(sizes) / sum(sizes)
    statistics = np.random.default_rng(0).random((100_000, len(sizes))) ** -POWER @ weights
    assert 0.046 < (statistics > critical_value(weights)).mean() < 0.052


def test_a_batch_that_lost_its_certificate_does_not_take_in_new_rows():
    project = certified(room=60)
    project.said[2_000:] = 1 - project.truth[2_000:]
    project.void_audit()
    project.resize(2_060)
    assert sorted(each.rows for each in project.finish().certificates.values()) == [60, 2_000]
    assert (project.wrong_rows() >= 2_000).sum() <= 3
