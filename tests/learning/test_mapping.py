import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from rowcall.learning import mapping
from rowcall.learning.features.pool import Pool
from rowcall.learning.task import Task
from tests.support.labels import known_labels


def test_classes_lie_apart_and_every_answer_is_in_the_sample(monkeypatch):
    monkeypatch.setattr(mapping, "SAMPLE_ROWS", 120)
    truth = np.arange(2000) % 3
    frame = pd.DataFrame(np.random.default_rng(0).normal(5 * np.eye(3)[truth]))
    answered = np.arange(1970, 2000)

    layout = mapping.lay_out(
        Task(Pool(frame, 0), 3, 0), known_labels(answered, truth[answered]), [], tabpfn_leads=False
    )

    assert len(layout.rows) == 120
    assert set(answered) <= set(layout.rows)
    neighbours = KNeighborsClassifier().fit(layout.places, truth[layout.rows])
    assert neighbours.score(layout.places, truth[layout.rows]) > 0.97


@pytest.mark.parametrize("rows", [1, 2, 3, 8])
def test_a_tiny_constant_table_gets_a_map(rows):
    task = Task(Pool(pd.DataFrame({"x": np.ones(rows)}), 0), 2, 0)

    layout = mapping.lay_out(task, known_labels(), [], tabpfn_leads=False)

    assert layout.places.shape == (rows, 2)
    assert np.isfinite(layout.places).all()
