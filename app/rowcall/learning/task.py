"""What there is to learn from: the table, and the labels that some of its rows have."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from rowcall.domain.nouns import Source
from rowcall.learning.arrays import Ints, no_rows
from rowcall.learning.features.pool import Pool


@dataclass(frozen=True)
class Task:
    """What stays the same from round to round. A method is built anew when rows are appended."""

    pool: Pool
    class_count: int
    seed: int


@dataclass(frozen=True)
class LabeledRows:
    """One label for each row, oldest first."""

    rows: Ints = field(default_factory=no_rows)
    labels: Ints = field(default_factory=no_rows)

    def __len__(self) -> int:
        return len(self.rows)

    def among(self, is_kept: NDArray[np.bool_]) -> "LabeledRows":
        """`is_kept` has an entry for each row of the table."""
        return LabeledRows(self.rows[is_kept[self.rows]], self.labels[is_kept[self.rows]])


@dataclass(frozen=True)
class KnownLabels:
    """No row is in two of the groups. Between rounds any label may change or go."""

    answers: LabeledRows = field(default_factory=LabeledRows)
    """People's."""
    external: Mapping[Source, LabeledRows] = field(default_factory=dict)
    """Labels from elsewhere, by their source. They cost no budget."""
    skipped: Ints = field(default_factory=no_rows)
    """Rows that people skipped for good."""

    @cached_property
    def rows(self) -> Ints:
        """All that have a label, whoever gave it. People's come last."""
        return np.concatenate([each.rows for each in (*self.external.values(), self.answers)])

    @cached_property
    def labels(self) -> Ints:
        return np.concatenate([each.labels for each in (*self.external.values(), self.answers)])

    @property
    def external_count(self) -> int:
        return sum(map(len, self.external.values()))

    def among(self, is_kept: NDArray[np.bool_]) -> "KnownLabels":
        external = {source: each.among(is_kept) for source, each in self.external.items()}
        return KnownLabels(
            self.answers.among(is_kept), external, self.skipped[is_kept[self.skipped]]
        )
