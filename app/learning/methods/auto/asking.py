"""Which rows to ask about, in an order of which every prefix is a good batch."""

import numpy as np
import pandas as pd

from app.learning.method import Floats, Ints
from app.learning.methods.auto.distances import distances, gaussian, spread, squared_distances
from app.learning.methods.auto.lessons import Lessons
from app.learning.pool import Features
from app.learning.training import margins

SHORTLIST = 1_000
MOST_SPREAD = 300
KNOWN_ROWS = 2_000
REACH = 1.0
POWER = 4.0
DENSITY = 0.5
LEARNED = 0
BALANCE = 0.0
TEMP = 1.0
SEARCH_ROWS = 400
SEARCH_PACE = 20


def next_rows(
    lessons: Lessons, rows: Features, probabilities: Floats, answered: int, count: int
) -> Ints:
    """Places in `rows`: the doubtful ones and, while a class has no example, some unusual ones."""
    if len(lessons.classes) == 1:
        # No row is in doubt yet. A class may lie far out, or well among the others.
        unusual = _unusual_first(lessons, rows, count)
        pairs = np.column_stack([unusual, np.arange(len(rows))[::-1][: len(unusual)]])
        order = np.append(pairs[:, :: 1 if answered % 2 else -1], np.arange(len(rows)))
        return np.asarray(pd.unique(order)[:count])
    q = (
        probabilities[:, lessons.classes]
        / np.bincount(lessons.labels).astype(np.float32) ** BALANCE
    )
    q = q**TEMP
    q /= q.sum(axis=1, keepdims=True)
    doubtful = _doubtful_first(lessons, rows, 1 - margins(q), count)
    if len(lessons.classes) == probabilities.shape[1]:
        return doubtful
    turns = _search_turns(answered, count)
    unusual = _unusual_first(lessons, rows, len(turns))
    others = doubtful[~np.isin(doubtful, unusual)]
    return np.insert(others, turns[: len(unusual)] - np.arange(len(unusual)), unusual)[:count]


def _search_turns(answered: int, count: int) -> Ints:
    """The places in the queue that go to the search: many at first, then ever fewer.

    They follow from the number of answers alone, so the size of a batch does not matter.
    """
    due = SEARCH_PACE * np.log(2 * SEARCH_PACE + answered + np.arange(count + 1))
    return np.flatnonzero(np.diff(np.floor(due)))


def _unusual_first(lessons: Lessons, rows: Features, count: int) -> Ints:
    """Each is the farthest from all before it. Drawing from a sample keeps lone outliers rare."""
    points = lessons.view(rows[:SEARCH_ROWS]) @ lessons.metric
    gaps = squared_distances(points, lessons.points[:KNOWN_ROWS] @ lessons.metric).min(axis=1)
    chosen = []
    for _ in range(min(count, len(points))):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, squared_distances(points, points[chosen[-1:]])[:, 0])
        gaps[chosen[-1]] = -1
    return np.array(chosen, dtype=np.int64)


def _doubtful_first(lessons: Lessons, rows: Features, doubt: Floats, count: int) -> Ints:
    """The rows whose answers remove the most doubt, their own and their neighbours'."""
    ranked = np.argsort(-doubt, kind="stable")
    short = ranked[:SHORTLIST]
    near, known = rows.dense[short], lessons.features.dense[:KNOWN_ROWS]
    if LEARNED:
        near, known = near @ lessons.metric, known @ lessons.metric
    reach = REACH * max(float(np.median(distances(near, known).min(axis=1))), 0.01 * spread(near))
    likeness = gaussian(near / reach, near / reach)
    left = (doubt[short] + 1e-6) / (doubt.max() + 1e-6)
    chosen: list[int] = []
    for _ in range(min(count, MOST_SPREAD, len(short))):
        gains = left**POWER * (likeness @ left) ** DENSITY
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        left *= 1 - likeness[chosen[-1]]
        left[left < 1e-6] = 0
    first = short[chosen]
    return np.concatenate([first, ranked[~np.isin(ranked, first)]])[:count]
