"""The rows that a method ranks in one round, where the table has too many for all."""

import numpy as np

from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.models.cross_validation import in_blocks
from rowcall.learning.models.model import Scorer
from rowcall.learning.task import KnownLabels, Task

SHORTLIST_ROWS = 12_000
SAID_SHARE = 10
"""In a search, up to one row in so many is shortlisted for its label, and as many for a guess."""
SWEEP_ROWS, SWEEP_GROWTH, SWEEP_ANSWERS = 100_000, 0.1, 10
"""A search scores so many rows, times their share outside text, once the answers have grown by
that share and that number. It takes as long as a round."""


class Shortlist:
    """The rows that were most urgent when last scored, and a random third."""

    def __init__(self, task: Task) -> None:
        self._task, self._swept_at = task, 0
        self._urgency: Floats | None = None

    def of(self, rows: Ints, queue_size: int, known: KnownLabels) -> Ints:
        size, sought = max(SHORTLIST_ROWS, 3 * queue_size), self._task.sought
        if len(rows) <= size:
            return rows
        # In a search, an answer often takes the place of a file's label.
        answered = len(known.rows if sought is None else known.trusted)
        rng = np.random.default_rng([self._task.seed, answered])
        priority = rng.random(len(rows))
        if self._urgency is not None:
            urgent = 2 * size // 3
            priority[np.argpartition(-self._urgency[rows], urgent)[:urgent]] = -1
        for said in () if sought is None else _said_to_be(sought, known):
            places = np.flatnonzero(np.isin(rows, said, kind="table"))
            priority[rng.permutation(places)[: size // SAID_SHARE]] = -2
        return np.sort(rows[np.argpartition(priority, size)[:size]])

    def urgency_of(self, probabilities: Floats) -> Floats:
        """Doubt or, in a search, the chance of the class."""
        sought = self._task.sought
        return -probabilities.max(axis=1) if sought is None else probabilities[:, sought]

    def note(self, rows: Ints | slice, urgency: Floats) -> None:
        """In a copy, since other threads read it."""
        size, before = len(self._task.pool), self._urgency
        after = np.full(size, -1, np.float32) if before is None else before.copy()
        after[rows] = urgency
        self._urgency = after

    def sweep(self, scorer: Scorer, rows: Ints, answered: int) -> None:
        """A random third holds few of a rare class, so a search keeps those and looks further."""
        if self._task.sought is None or len(rows) < SHORTLIST_ROWS:
            return
        pool = self._task.pool
        if answered - self._swept_at >= max(SWEEP_ANSWERS, int(SWEEP_GROWTH * self._swept_at)):
            shuffled = np.random.default_rng([self._task.seed, answered]).permutation(len(pool))
            rows = np.union1d(rows, shuffled[: round(SWEEP_ROWS * (1 - pool.text_share))])
            self._swept_at = answered
        blocks = in_blocks(lambda own: scorer(pool.features(own)), rows)
        self.note(rows, np.concatenate([self.urgency_of(each) for _, each in blocks]))


def _said_to_be(sought: int, known: KnownLabels) -> tuple[Ints, Ints]:
    """The rows that a file or a rule puts in the class, and those that any source guesses in it."""
    groups = (known.unverified, known.ruled), known.guesses
    labeled, guessed = (
        np.concatenate([no_rows(), *(each.rows[each.labels == sought] for each in group)])
        for group in groups
    )
    return labeled, guessed
