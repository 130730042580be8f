"""Which rows to ask about, in an order of which every prefix is a good batch."""

import numpy as np
import pandas as pd

from rowcall.learning.arrays import Floats, Ints, distinct_rows
from rowcall.learning.features.table import Features
from rowcall.learning.methods.auto.distances import distances, gaussian, spread, squared_distances
from rowcall.learning.methods.auto.training_set import TrainingSet

SHORTLIST_ROWS = 1_000
"""The least sure rows, among which the queue is spread out. Time grows with their square."""
MOST_SPREAD = 500
"""Each takes a pass over all pairs of the shortlist. A longer queue goes on by doubt alone."""
KNOWN_ROWS = 2_000
"""The labeled rows that distances are measured to, which bounds their time."""
DOUBT_POWER = 4
"""The higher it is, the more a row's own doubt counts against its neighbours'. Tuned."""
EARLY_LABELS = 60
"""Until about then, an answer is worth more where many unsure rows lie close together. Tuned."""
LATE_REACH = 0.3
"""How far a chosen row shields others later on, against 1 at the start. Tuned."""
TEXT_EARLINESS = 0.3
"""Texts of many classes lie in many small clusters, so their density always matters. Tuned."""
SEARCH_ROWS = 400
"""The sample in which unusual rows are sought. A larger one yields more lone outliers."""
NAMES_SERVE = 5
"""Until so many answers a class, many are missing by chance, and their names stand in. Tuned."""
SEARCH_PACE = 20
"""After n answers, SEARCH_PACE / (2 SEARCH_PACE + n) of the questions seek a missing class."""


def next_rows(
    training: TrainingSet, rows: Features, doubt: Floats, answered: int, count: int
) -> Ints:
    """Places in `rows`, which are shuffled: unsure ones and, for a missing class, likely ones."""
    if len(training.classes) == 1:
        return _sought_and_random(training, rows, answered, count)
    doubt = _with_copies(doubt, rows)
    doubtful = _doubtful_first(training, rows, doubt, count)
    if not is_searching(training, answered):
        return doubtful
    turns = _search_turns(answered, count)
    sought = _sought_first(training, rows, answered, len(turns))
    others = doubtful[~np.isin(doubtful, sought)]
    return np.insert(others, turns[: len(sought)] - np.arange(len(sought)), sought)[:count]


def is_searching(training: TrainingSet, answered: int) -> bool:
    """For a class that has no example."""
    task, seen = training.unlabeled.task, len(training.classes)
    has_names = task.pool.is_embedded and task.pool.class_vectors is not None
    names_serve = has_names and seen > 1 and answered < NAMES_SERVE * task.class_count
    return seen < task.class_count and not names_serve


def _sought_and_random(training: TrainingSet, rows: Features, answered: int, count: int) -> Ints:
    """A second class may lie far out, or well among the first."""
    random = np.arange(len(rows))[::-1]
    return _in_turns(_sought_first(training, rows, answered // 2, count), random, answered)[:count]


def _sought_first(training: TrainingSet, rows: Features, answered: int, count: int) -> Ints:
    """Unusual rows and, in turns with them, those most like the names of the missing classes."""
    names = training.unlabeled.task.pool.class_vectors
    unusual = _unusual_first(training, rows, count)
    if names is None:
        return unusual
    missing = np.setdiff1d(np.arange(len(names)), training.classes)
    likeness = rows.text.meanings @ names.meanings[np.roll(missing, answered)].T
    named = np.argsort(-likeness[:, :count], axis=0)[:count].ravel()
    return _in_turns(named, unusual, answered)[:count]


def _in_turns(first: Ints, second: Ints, answered: int) -> Ints:
    """Which of the two leads changes with each answer, so a queue of one row has both."""
    lead = 0.5 - answered % 2
    turns = np.append(np.arange(len(first)), np.arange(len(second)) + lead)
    return np.asarray(pd.unique(np.append(first, second)[np.argsort(turns)]))


def _with_copies(doubt: Floats, rows: Features) -> Floats:
    """One answer settles all copies of a row, so the first of them takes the gains of all."""
    firsts, counts = distinct_rows(rows.dense)
    pooled = np.zeros_like(doubt)
    pooled[firsts] = doubt[firsts] * counts ** (1 / DOUBT_POWER)
    return pooled


def _search_turns(answered: int, count: int) -> Ints:
    """The places in the queue that go to the search: a third at first, then ever fewer.

    They follow from the number of answers alone, so the size of a batch does not matter.
    """
    due = SEARCH_PACE * np.log(2 * SEARCH_PACE + answered + np.arange(count + 1))
    return np.flatnonzero(np.diff(np.floor(due)))


def _unusual_first(training: TrainingSet, rows: Features, count: int) -> Ints:
    """Farthest-first traversal: each is the farthest from the labeled rows and all before it."""
    points = training.view(rows[:SEARCH_ROWS]) @ training.metric
    gaps = squared_distances(points, training.points[:KNOWN_ROWS] @ training.metric).min(axis=1)
    chosen = []
    for _ in range(min(count, len(points))):
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, squared_distances(points, points[chosen[-1:]])[:, 0])
        gaps[chosen[-1]] = -1
    return np.array(chosen, dtype=np.int64)


def _doubtful_first(training: TrainingSet, rows: Features, doubt: Floats, count: int) -> Ints:
    """Margin sampling, weighted by density and spread out greedily.

    Row i gains doubt[i] ** DOUBT_POWER × (Σⱼ likeness[i, j] doubt[j]) ** earliness. The best is
    taken, and leaves each row j only 1 - likeness[i, j] of its doubt: a copy of it has none left.
    """
    ranked = np.argsort(-doubt, kind="stable")
    shortlist = ranked[:SHORTLIST_ROWS]
    earliness = 1 / (1 + (len(training) / EARLY_LABELS) ** 2)
    earliness = max(earliness, TEXT_EARLINESS * training.unlabeled.task.pool.text_share)
    likeness = _likeness(rows.dense[shortlist], training, LATE_REACH + (1 - LATE_REACH) * earliness)
    left = (doubt[shortlist] + 1e-6) / (doubt.max() + 1e-6)
    chosen: list[int] = []
    for _ in range(min(count, MOST_SPREAD, len(shortlist))):
        gains = left**DOUBT_POWER * (likeness @ left) ** earliness
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        left *= 1 - likeness[chosen[-1]]
        left[left < 1e-6] = 0
    return np.asarray(pd.unique(np.append(shortlist[chosen], ranked))[:count])


def _likeness(points: Floats, training: TrainingSet, reach: float) -> Floats:
    """`reach` is in units of the usual distance to the nearest answered row."""
    gaps = distances(points, training.features.dense[:KNOWN_ROWS]).min(axis=1)
    unit = max(float(np.median(gaps)), 0.03 * spread(points))
    scaled = (points - points.mean(axis=0)) / (reach * unit)
    return gaussian(scaled, scaled)
