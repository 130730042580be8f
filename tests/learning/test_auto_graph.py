import numpy as np
import pytest
from scipy.spatial.distance import cdist

from rowcall.learning.methods.auto.graph import Graph


@pytest.mark.parametrize("size", [1, 3, 200])
def test_nearest_rows_match_a_full_comparison(size):
    rng = np.random.default_rng(size)
    points, others = (rng.normal(size=(rows, 4)).astype(np.float32) for rows in (size, 150))
    places, squares = Graph(points, 5, sharpness=4, loop=0).nearest(others, 5)
    exact = cdist(others, points, "sqeuclidean")
    assert squares == pytest.approx(np.sort(exact)[:, :5], abs=1e-4)
    assert squares == pytest.approx(np.take_along_axis(exact, places, axis=1), abs=1e-4)


def test_a_label_flows_along_its_line_and_not_to_the_nearer_line_beside_it():
    line = np.arange(80) // 40
    points = np.column_stack([np.arange(80) % 40, 10 * line]).astype(np.float32)
    labels = np.zeros((80, 2), dtype=np.float32)
    labels[0, 0] = labels[-1, 1] = 1
    reached = Graph(points, 15, sharpness=8, loop=0).flow(labels)
    assert (reached.argmax(axis=1) == line).all()
