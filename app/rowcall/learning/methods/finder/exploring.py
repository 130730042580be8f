"""The queue: the likeliest rows and, once those are unlikely too, rows unlike any labeled one."""

import numpy as np

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.features.pool import Pool
from rowcall.learning.methods.auto.distances import squared_distances
from rowcall.learning.methods.auto.querying import KNOWN_ROWS
from rowcall.learning.task import KnownLabels, Task

MOST_SHARE = 0.5
"""Of the queue. The ranker knows only the kinds of the class that it has met."""
SURE_ENOUGH = 0.15
"""No row explores in the place of one that has this chance."""
CHOICES = (5, 5, 40)
"""In turns, a row is the farthest of so many. Few cover the table, and many find its oddities."""
PATIENCE = 50
"""After so many answers without a find, texts are explored half as much as numbers."""
_GOLDEN = (5**0.5 - 1) / 2


def exploring_turns(task: Task, known: KnownLabels, chances: Floats) -> Ints:
    """Places in the queue, from the chance of the row that is ranked at each.

    They go by the number of answers, so that the size of a batch does not matter. Among texts each
    "no" already turns the ranking elsewhere, so those are explored only for a first find.
    """
    answered = len(known.trusted) + np.arange(len(chances))
    patience = 1 if task.sought in known.labels else PATIENCE / (PATIENCE + answered)
    shares = MOST_SHARE * (1 - task.pool.text_share * patience) * (1 - chances / SURE_ENOUGH)
    return np.flatnonzero((1 + answered) * _GOLDEN % 1 < shares)


def far_rows(pool: Pool, rows: Ints, labeled: Ints, turns: Ints) -> Ints:
    """One of `rows`, which are shuffled, for each turn while they last.

    Odd texts are mostly blank or broken, so there the choice narrows to a random row.
    """
    choices = np.take(CHOICES, turns, mode="wrap") ** (1 - pool.text_share)
    ends = np.cumsum(choices.round().astype(np.int64))
    if not len(ends := ends[ends <= len(rows)]):
        return rows[:0]
    points = pool.features(rows[: ends[-1]]).dense
    seen = pool.features(labeled[-KNOWN_ROWS:]).dense if len(labeled) else points.mean(0)[None]
    gaps = squared_distances(points, seen).min(axis=1)
    chosen: list[int] = []
    for first, end in zip([0, *ends[:-1]], ends, strict=True):
        to_chosen = squared_distances(points[first:end], points[chosen])
        chosen.append(first + np.column_stack([gaps[first:end], to_chosen]).min(axis=1).argmax())
    return rows[chosen]
