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
NAME_PATIENCE, DESCRIPTION_PATIENCE = 5, 50
"""After so many answers with no find at all, what is said of the class leads half of the queue."""
DRY_ANSWERS = 150
"""Texts are explored after so many without a find. Sooner slows the last finds of a screening."""
_GOLDEN = (5**0.5 - 1) / 2


def exploring_turns(task: Task, known: KnownLabels, chances: Floats) -> Ints:
    """Places in the queue, from the chance of the row that is ranked at each.

    They go by the number of answers, so that the size of a batch does not matter.
    """
    answered, of_text = len(known.trusted) + np.arange(len(chances)), task.pool.text_share
    shares = of_text * _text_shares(task, known, answered) + (1 - of_text) * MOST_SHARE
    # A chance that rests on a name or a description alone is no reason to explore less.
    if task.sought in known.labels or known.guesses:
        shares *= 1 - chances / SURE_ENOUGH
    return np.flatnonzero((1 + answered) * _GOLDEN % 1 < shares)


def _text_shares(task: Task, known: KnownLabels, answered: Ints) -> Floats:
    """Among texts each "no" turns the ranking elsewhere, so they need less exploring."""
    if task.sought in known.labels:
        last = np.flatnonzero(known.trusted.labels == task.sought).max(initial=0)
        return np.asarray(MOST_SHARE * np.clip((answered - last) / DRY_ANSWERS - 1, 0, 1))
    classes = task.pool.reading.classes if task.pool.reading else ()
    is_described = any(each.description for at, each in enumerate(classes) if at == task.sought)
    return answered / (answered + (DESCRIPTION_PATIENCE if is_described else NAME_PATIENCE))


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
