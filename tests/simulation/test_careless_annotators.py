import numpy as np
import pandas as pd
import pytest

from rowcall.simulation.plan import Plan
from rowcall.simulation.run import simulate

TRUTH = np.arange(400) % 3
FRAME = pd.DataFrame(np.random.default_rng(0).normal(6 * np.eye(3)[TRUTH]))


def test_wrong_answers_count_against_the_table():
    result = simulate(FRAME, TRUTH, Plan(error_rate=0.2, batch=200, second_look=False))

    assert result.human_labels == 400
    assert result.table_accuracy == pytest.approx(0.8, abs=0.05)


@pytest.mark.parametrize("looks", [{}, {"reask": True, "second_look": False}])
def test_second_looks_mend_slips_within_the_same_total(looks):
    once, again = (
        simulate(FRAME, TRUTH, Plan(error_rate=0.15, budget=220, batch=20, **each))
        for each in ({"second_look": False}, looks)
    )

    assert once.human_labels == again.human_labels == 240
    assert again.table_accuracy > once.table_accuracy + 0.03


def test_a_file_with_wrong_labels_is_cleaned_with_few_answers():
    plan = Plan(file_error_rate=0.15, audit=True, target_accuracy=0.95)

    result = simulate(FRAME, TRUTH, plan)

    assert result.table_accuracy >= result.certificate.accuracy_at_least >= 0.95
    assert 40 <= result.human_labels < 150
