"""Everything that the stream remembers between rounds, and its form as plain arrays."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from rowcall.learning.arrays import Floats, Ints, SavedState, no_rows
from rowcall.learning.methods.sls2.network import Networks
from rowcall.learning.task import KnownLabels, Task

UNLABELED = -1
OVERTURNED_FOR_REFIT = 0.05
LATEST_ROWS = 1_000

Labeled = tuple[Ints, Ints, Floats]
"""Rows, their labels and their λ."""


@dataclass
class StreamState:
    """Its arrays are replaced, never written to: they may belong to the caller's saved state."""

    class_count: int
    uploads: Ints = field(default_factory=no_rows)
    """The table's length at the start and after each append."""
    position: int = 0
    questions: Ints = field(default_factory=no_rows)
    """Rows asked and not yet answered, oldest first. Each holds one label of the budget."""
    answered_rows: Ints = field(default_factory=no_rows)
    answered_labels: Ints = field(default_factory=no_rows)
    self_rows: Ints = field(default_factory=no_rows)
    self_labels: Ints = field(default_factory=no_rows)
    self_lambdas: Floats = field(default_factory=lambda: np.empty(0))
    latest_rows: Ints = field(default_factory=no_rows)
    """The rows last added, of both kinds. With them, a round need not search all labels."""
    latest_labels: Ints = field(default_factory=no_rows)
    latest_lambdas: Floats = field(default_factory=lambda: np.empty(0))
    unlearned: int = 0
    """Rows added since the last update."""
    unlearned_answers: int = 0
    refused: int = 0
    updates: int = 0
    threshold_factor: float = 1.0
    """How far `variable_uncertainty` has moved its threshold."""
    fitted_for: Ints = field(default_factory=no_rows)
    """The rows, features and known classes that the networks were first fitted for."""

    @classmethod
    def opened(cls, task: Task, known: KnownLabels) -> Self:
        return cls(task.class_count, answered_rows=known.rows, answered_labels=known.labels)

    def take_answers(self, known: KnownLabels, size: int) -> None:
        """Bring the state in line with the answers."""
        if self._is_continued_by(known):
            fresh = np.arange(len(self.answered_rows), len(known.rows))
        else:
            fresh = self._take_corrections(known, size)
        self.answered_rows, self.answered_labels = known.rows, known.labels
        rows = known.rows[fresh]
        self.questions = _without(self.questions, np.concatenate([rows, known.skipped]))
        self._note_added(rows, known.labels[fresh], np.ones(len(rows)))
        self.unlearned_answers += len(rows)

    def _is_continued_by(self, known: KnownLabels) -> bool:
        """The usual round: nothing has happened, except that open questions were answered."""
        count = len(self.answered_rows)
        return (
            np.array_equal(known.rows[:count], self.answered_rows)
            and np.array_equal(known.labels[:count], self.answered_labels)
            and not len(_without(known.rows[count:], self.questions))
        )

    def _take_corrections(self, known: KnownLabels, size: int) -> Ints:
        """Forget what the answers overrule. Return the places of the new and changed ones."""
        before, now = np.full((2, size), UNLABELED, dtype=np.int16)
        before[self.answered_rows] = self.answered_labels
        now[known.rows] = known.labels
        if (now[self.answered_rows] != self.answered_labels).mean() > OVERTURNED_FOR_REFIT:
            self.fitted_for = no_rows()  # More than an update can make the networks forget.
        undone = self.answered_rows[now[self.answered_rows] == UNLABELED]
        self.questions = np.concatenate([undone, self.questions])
        own = now[self.self_rows] == UNLABELED
        self.self_rows, self.self_labels = self.self_rows[own], self.self_labels[own]
        self.self_lambdas = self.self_lambdas[own]
        stands = now[self.latest_rows] == before[self.latest_rows]
        self.unlearned -= int((~stands)[::-1][: self.unlearned].sum())
        self.latest_rows, self.latest_labels = self.latest_rows[stands], self.latest_labels[stands]
        self.latest_lambdas = self.latest_lambdas[stands]
        return np.flatnonzero(before[known.rows] != known.labels)

    def add_self_labels(self, rows: Ints, labels: Ints, lambdas: Floats) -> None:
        if len(rows):
            self.self_rows = np.append(self.self_rows, rows)
            self.self_labels = np.append(self.self_labels, labels)
            self.self_lambdas = np.append(self.self_lambdas, lambdas)
            self._note_added(rows, labels, lambdas)

    def _note_added(self, rows: Ints, labels: Ints, lambdas: Floats) -> None:
        self.latest_rows = np.append(self.latest_rows, rows)[-LATEST_ROWS:]
        self.latest_labels = np.append(self.latest_labels, labels)[-LATEST_ROWS:]
        self.latest_lambdas = np.append(self.latest_lambdas, lambdas)[-LATEST_ROWS:]
        self.unlearned += len(rows)

    @property
    def labeled(self) -> int:
        return len(self.answered_rows) + len(self.self_rows)

    def labeled_at(self, places: Ints) -> list[Labeled]:
        """Places count through people's answers, and then through the self-labels."""
        count = len(self.answered_rows)
        given, own = places[places < count], places[places >= count] - count
        return [
            (self.answered_rows[given], self.answered_labels[given], np.ones(len(given))),
            (self.self_rows[own], self.self_labels[own], self.self_lambdas[own]),
        ]

    def latest_unlearned(self) -> Labeled:
        new = slice(max(len(self.latest_rows) - self.unlearned, 0), None)
        return self.latest_rows[new], self.latest_labels[new], self.latest_lambdas[new]


def _without(rows: Ints, unwanted: Ints) -> Ints:
    return rows[~np.isin(rows, unwanted)]


def save(state: StreamState, networks: Networks) -> SavedState:
    return {name: np.asarray(value) for name, value in (vars(state) | vars(networks)).items()}


def load(saved: SavedState) -> tuple[StreamState, Networks]:
    networks = Networks(**_fields_of(Networks, saved))
    # Training writes in place, while an earlier round's scorer may still read these.
    networks.weights, networks.moments = networks.weights.copy(), networks.moments.copy()
    return StreamState(**_fields_of(StreamState, saved)), networks


def _fields_of(kind: type[StreamState | Networks], saved: SavedState) -> dict[str, Any]:
    arrays = {each.name: saved[each.name] for each in fields(kind)}
    return {name: array if array.ndim else array.item() for name, array in arrays.items()}
