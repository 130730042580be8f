"""Which rows to ask about, in an order of which every prefix is a good batch."""

import numpy as np
import pandas as pd

from rowcall.learning.method import Floats, Ints
from rowcall.learning.methods.auto.distances import distances, gaussian, spread, squared_distances
from rowcall.learning.methods.auto.lessons import Lessons
from rowcall.learning.pool import Features
from rowcall.learning.training import margins

SHORTLIST_ROWS = 1_000
MOST_SPREAD = 500
KNOWN_ROWS = 2_000
DOUBT_POWER = 4
EARLY_LABELS = 60
"""Until about then, an answer is worth more where many unsure rows lie close together."""
LATE_REACH = 0.3
SEARCH_ROWS = 400
SEARCH_PACE = 20


def next_rows(
    lessons: Lessons, rows: Features, probabilities: Floats, answered: int, count: int
) -> Ints:
    """Places in `rows`, which are shuffled: unsure ones and, for a missing class, unusual ones."""
    if len(lessons.classes) == 1:
        return _unusual_and_random(lessons, rows, answered, count)
    doubtful = _doubtful_first(lessons, rows, 1 - margins(probabilities), count)
    if len(lessons.classes) == probabilities.shape[1]:
        return doubtful
    turns = _search_turns(answered, count)
    unusual = _unusual_first(lessons, rows, len(turns))
    others = doubtful[~np.isin(doubtful, unusual)]
    return np.insert(others, turns[: len(unusual)] - np.arange(len(unusual)), unusual)[:count]


def _unusual_and_random(lessons: Lessons, rows: Features, answered: int, count: int) -> Ints:
    """In turns: a second class may lie far out, or well among the first."""
    unusual, random = _unusual_first(lessons, rows, count), np.arange(len(rows))[::-1]
    pairs = np.roll(np.column_stack([unusual, random[: len(unusual)]]), answered, axis=1)
    return np.asarray(pd.unique(np.append(pairs, random))[:count])


def _search_turns(answered: int, count: int) -> Ints:
    """The places in the queue that go to the search: a third at first, then ever fewer.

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
    """By doubt, of which each chosen row takes some from the rows that are like it."""
    ranked = np.argsort(-doubt, kind="stable")
    shortlist = ranked[:SHORTLIST_ROWS]
    earliness = 1 / (1 + (len(lessons) / EARLY_LABELS) ** 2)
    likeness = _likeness(rows.dense[shortlist], lessons, LATE_REACH + (1 - LATE_REACH) * earliness)
    left = (doubt[shortlist] + 1e-6) / (doubt.max() + 1e-6)
    chosen: list[int] = []
    for _ in range(min(count, MOST_SPREAD, len(shortlist))):
        gains = left**DOUBT_POWER * (likeness @ left) ** earliness
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        left *= 1 - likeness[chosen[-1]]
        left[left < 1e-6] = 0
    return np.asarray(pd.unique(np.append(shortlist[chosen], ranked))[:count])


def _likeness(points: Floats, lessons: Lessons, reach: float) -> Floats:
    """`reach` is in units of the usual distance to the nearest answered row."""
    gaps = distances(points, lessons.features.dense[:KNOWN_ROWS]).min(axis=1)
    unit = max(float(np.median(gaps)), 0.03 * spread(points))
    scaled = (points - points.mean(axis=0)) / (reach * unit)
    return gaussian(scaled, scaled)
