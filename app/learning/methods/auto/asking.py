"""Which rows to ask about, in an order of which every prefix is a good batch."""

import numpy as np

from app.learning.encoders import Matrix
from app.learning.method import Floats, Ints
from app.learning.methods.auto.kernels import gaussian, spread, squared_distances
from app.learning.training import margins

SHORTLIST = 1_000
MOST_SPREAD = 300
REACH = 1.0
POWER = 2.0
DENSITY = 0.5


def doubtful_first(points: Matrix, probabilities: Floats, known: Matrix, count: int) -> Ints:
    """Places of the rows whose answers remove the most doubt, their own and their neighbours'."""
    doubt = 1 - margins(probabilities).astype(np.float64) + 1e-9
    ranked = np.argsort(-doubt, kind="stable")
    short = ranked[:SHORTLIST]
    near = points[short]
    gaps = np.sqrt(squared_distances(near, known[:2000]).min(axis=1))
    reach = np.float32(REACH * max(float(np.median(gaps)), 1e-3 * spread(near)))
    likeness = gaussian(near / reach, near / reach)
    left = (doubt[short] / doubt.max()).astype(np.float32)
    chosen = []
    for _ in range(min(count, MOST_SPREAD, len(short))):
        gains = left**POWER * (likeness @ left) ** DENSITY
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        left *= 1 - likeness[chosen[-1]]
        left[left < 1e-12] = 0
    first = short[chosen]
    return np.concatenate([first, ranked[~np.isin(ranked, first)]])[:count]
