"""What AutoASL remembers between rounds."""

import zlib
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from rowcall.learning.arrays import Floats, Ints, SavedState, no_rows
from rowcall.learning.task import KnownLabels

SET_NAMES = ("confident", "uncertain", "disagreement", "agreement", "oracle")


@dataclass
class Progress:
    # From the last selection.
    selected_on: int = 0
    """How many answers it saw; 0 before the first selection."""
    checksum: int = 0
    scores: Floats = field(default_factory=lambda: np.empty(0))
    class_sizes: Ints = field(default_factory=no_rows)
    temperature: float = 1.0
    failure: str = ""
    """Which candidates have no score because they broke down."""

    # From the iterations so far.
    iteration: int = 0
    self_rows: Ints = field(default_factory=no_rows)
    self_labels: Ints = field(default_factory=no_rows)
    set_aside: Ints = field(default_factory=no_rows)
    """The disagreement sets since the last selection."""
    oracle: Ints = field(default_factory=no_rows)

    # From the last iteration, for the report.
    set_sizes: Ints = field(default_factory=no_rows)
    lead: str = ""
    lead_reason: str = ""
    abstention: str = ""

    @classmethod
    def load(cls, state: SavedState) -> Progress:
        values: dict[str, Any] = {
            name: array if array.ndim else array.item() for name, array in state.items()
        }
        return cls(**values)

    def save(self) -> SavedState:
        return {one.name: np.asarray(getattr(self, one.name)) for one in fields(self)}

    def keep_self_labels(self, kept: np.ndarray) -> None:
        self.self_rows, self.self_labels = self.self_rows[kept], self.self_labels[kept]

    def note_selection(self, known: KnownLabels) -> None:
        self.selected_on = len(known.rows)
        self.checksum = _checksum(known, self.selected_on)

    def selection_is_outdated(self, known: KnownLabels) -> bool:
        """Whether an answer that the last selection saw has since changed or gone."""
        return self.checksum != _checksum(known, self.selected_on)


def _checksum(known: KnownLabels, count: int) -> int:
    pairs = np.column_stack([known.rows[:count], known.labels[:count]])
    return zlib.crc32(pairs.astype("<i8").tobytes())
