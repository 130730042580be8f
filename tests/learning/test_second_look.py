"""An answer that contradicts a sure label counts only once a further look has settled it."""

import numpy as np
import pytest

from rowcall.domain.looks import agreed, standing_of
from rowcall.domain.nouns import AskReason, Standing
from tests.learning.audit_rig import Project


def auditing(doubt=0.002, **options):
    truth = np.arange(3_000) % 3
    project = Project(truth, truth, doubt, classes=3, target_accuracy=0.95, **options)
    project.answer(range(10))
    project.request()
    return project


@pytest.mark.parametrize(
    ("shifts", "is_error", "changed"),
    [([1, 1], True, 0), ([1, 0, 0], False, 1), ([1, 0, 1], True, 0), ([1, 0, 2], True, 0)],
)
def test_the_draws_stop_at_a_row_until_its_looks_agree(shifts, is_error, changed):
    project = auditing()
    row = project.outcome.ask[3]
    project.opinions[: len(shifts), row] = (project.truth[row] + np.array(shifts)) % 3
    for _ in shifts[1:]:
        project.answer(project.outcome.ask)
        assert project.advance().outlook.audited_rows == 3
        assert project.asked_for(AskReason.SECOND_LOOK) == [row] == project.outcome.ask[:1].tolist()

    certificate = project.finish().certificate

    assert len(project.looks[row]) == len(shifts)
    assert (certificate.errors_found, certificate.second_looks) == (is_error, 1)
    assert certificate.changed_by_second_look == changed
    assert "asked again" in certificate.method
    assert any(f"changed {changed} of the 1 " in each for each in certificate.limits)


@pytest.mark.parametrize("options", [{"second_look": False}, {"doubt": 0.49}])
def test_there_is_no_look_if_it_is_off_or_the_label_is_doubtful(options):
    project = auditing(**options)
    project.opinions[0, project.outcome.ask[0]] += 1
    project.opinions %= 3
    project.answer(project.outcome.ask)
    assert project.advance().outlook.audited_rows == 20


def test_slips_cost_little_with_looks_and_much_without():
    def answers(**options):
        projects = [auditing(slips=0.05, seed=seed, budget=10, **options) for seed in range(5)]
        assert all(each.finish().certificate for each in projects)
        return sum(len(looks) for each in projects for looks in each.looks.values())

    assert 3 * answers() < answers(second_look=False)


@pytest.mark.parametrize(
    ("answers", "has_look", "label", "standing"),
    [
        ([1], False, 1, Standing.SINGLE),
        ([1, 2], False, 1, Standing.SINGLE),
        ([1, 1], False, 1, Standing.SETTLED),
        ([1, 2], True, 1, Standing.SPLIT),
        ([1, 1], True, 1, Standing.CONFIRMED),
        ([1, 2, 3], True, 1, Standing.CONFIRMED),
        ([1, 2, 2], True, 2, Standing.OVERTURNED),
    ],
)
def test_what_answers_amount_to(answers, has_look, label, standing):
    assert (agreed(answers), standing_of(answers, has_look)) == (label, standing)


def test_a_certificate_counts_the_contradicting_answers_that_had_no_look():
    project = auditing()
    project.finish()
    late = project.frozen().order[-3:]
    project.opinions[0, late] = (project.truth[late] + 1) % 3
    project.answer(late)
    assert any("without a second look: 3." in each for each in project.advance().certificate.limits)


@pytest.mark.parametrize(("caught", "is_looked_at"), [(False, False), (True, True)])
def test_looks_that_only_confirm_spare_the_less_sure_labels_until_one_catches_a_slip(
    caught, is_looked_at
):
    truth = np.arange(3_000) % 3
    doubt = np.where(np.arange(3_000) % 10, 0.002, 0.1)
    project = Project(truth, truth, doubt, classes=3, target_accuracy=0.95)
    project.answer(range(10))
    project.looks |= {row: [truth[row]] * 2 for row in range(5)}
    if caught:
        project.looks[5] = [truth[6], truth[5], truth[5]]
    project.request()
    is_sure = project.frozen().is_sure[project.frozen().grades]
    assert (is_sure[21], is_sure[20]) == (True, is_looked_at)
