import numpy as np
import pandas as pd
import pytest

from rowcall.simulation.plan import Plan
from rowcall.simulation.run import simulate

TRUTH = np.arange(400) % 3
FRAME = pd.DataFrame(np.random.default_rng(0).normal(6 * np.eye(3)[TRUTH]))


def test_wrong_answers_count_against_the_table():
    result = simulate(FRAME, TRUTH, Plan(error_rate=0.2, batch=200))

    assert result.human_labels == 400
    assert result.table_accuracy == pytest.approx(0.8, abs=0.05)


def test_reasking_mends_slips_within_the_same_total():
    once, again = (
        simulate(FRAME, TRUTH, Plan(error_rate=0.15, budget=220, batch=40, reask=reask))
        for reask in (False, True)
    )

    assert once.human_labels == again.human_labels == 240
    assert again.table_accuracy > once.table_accuracy + 0.03
