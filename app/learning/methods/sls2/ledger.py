"""Everything that the stream remembers between rounds, and its form as plain arrays."""

from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np

from app.learning.method import Answers, Floats, Ints, SavedState, Task, no_rows
from app.learning.methods.sls2.network import Networks
from app.learning.methods.sls2.rules import RECENT_LABELS

UNLABELED = -1
OVERTURNED_FOR_REFIT = 0.05


@dataclass
class Ledger:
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
    recent: Ints = field(default_factory=no_rows)
    """The rows last added. The prior filter looks their labels up, so it follows corrections."""
    unlearned: Ints = field(default_factory=no_rows)
    """Rows added since the last update."""
    refused: int = 0
    updates: int = 0
    fitted_for: Ints = field(default_factory=no_rows)
    """The rows, features and known classes that the networks were first fitted for."""

    @classmethod
    def opened(cls, task: Task, answers: Answers) -> Self:
        return cls(task.class_count, answered_rows=answers.rows, answered_labels=answers.labels)

    def take_answers(self, answers: Answers, size: int) -> int:
        """Bring the ledger in line with the answers. Return how many are new or changed."""
        before, now = np.full((2, size), UNLABELED, dtype=np.int16)
        before[self.answered_rows] = self.answered_labels
        now[answers.rows] = answers.labels
        fresh = answers.rows[before[answers.rows] != answers.labels]
        undone = self.answered_rows[now[self.answered_rows] == UNLABELED]
        if (now[self.answered_rows] != self.answered_labels).mean() > OVERTURNED_FOR_REFIT:
            self.fitted_for = no_rows()  # More than an update can make the networks forget.
        self.answered_rows, self.answered_labels = answers.rows, answers.labels

        waiting = np.concatenate([undone, self.questions])
        self.questions = _without(waiting[now[waiting] == UNLABELED], answers.passed)
        own = now[self.self_rows] == UNLABELED
        self.self_rows, self.self_labels = self.self_rows[own], self.self_labels[own]
        self.self_lambdas = self.self_lambdas[own]
        touched = np.concatenate([fresh, undone])
        self.recent = _without(self.recent, touched)
        self.unlearned = _without(self.unlearned, touched)
        self._note_added(fresh)
        return len(fresh)

    def add_self_labels(self, rows: Ints, labels: Ints, lambdas: Floats) -> None:
        if len(rows):
            self.self_rows = np.append(self.self_rows, rows)
            self.self_labels = np.append(self.self_labels, labels)
            self.self_lambdas = np.append(self.self_lambdas, lambdas)
            self._note_added(rows)

    def _note_added(self, rows: Ints) -> None:
        self.recent = np.append(self.recent, rows)[-RECENT_LABELS:]
        self.unlearned = np.append(self.unlearned, rows)

    @property
    def labeled(self) -> int:
        return len(self.answered_rows) + len(self.self_rows)

    def labeled_rows(self) -> tuple[Ints, Ints, Floats]:
        """The rows, labels and λ of people's answers, followed by those of the self-labels."""
        return (
            np.concatenate([self.answered_rows, self.self_rows]),
            np.concatenate([self.answered_labels, self.self_labels]),
            np.concatenate([np.ones(len(self.answered_rows)), self.self_lambdas]),
        )

    def recent_labels(self) -> list[int]:
        rows, labels, _ = self.labeled_rows()
        found = np.isin(rows, self.recent, kind="table")
        label_of = dict(zip(rows[found].tolist(), labels[found].tolist(), strict=True))
        return [label_of[row] for row in self.recent.tolist()]


def _without(rows: Ints, unwanted: Ints) -> Ints:
    return rows[~np.isin(rows, unwanted)]


def save(ledger: Ledger, networks: Networks) -> SavedState:
    return {name: np.asarray(value) for name, value in (vars(ledger) | vars(networks)).items()}


def load(state: SavedState) -> tuple[Ledger, Networks]:
    networks = Networks(**_fields_of(Networks, state))
    # Training writes in place, while an earlier round's scorer may still read these.
    networks.weights, networks.moments = networks.weights.copy(), networks.moments.copy()
    return Ledger(**_fields_of(Ledger, state)), networks


def _fields_of(kind: type[Ledger | Networks], state: SavedState) -> dict[str, Any]:
    arrays = {each.name: state[each.name] for each in fields(kind)}
    return {name: array if array.ndim else array.item() for name, array in arrays.items()}
