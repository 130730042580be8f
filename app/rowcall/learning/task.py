"""What there is to learn from: the table, and the labels that some of its rows have."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from rowcall.domain.nouns import Source, Standing
from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.features.pool import Pool


@dataclass(frozen=True)
class Task:
    """What stays the same from round to round. A method is built anew when rows are appended."""

    pool: Pool
    class_count: int
    seed: int
    sought: int | None = None
    """The class whose rows are to be found. None where every row is to be labeled."""


@dataclass(frozen=True)
class LabeledRows:
    """One label for each row, oldest first."""

    rows: Ints = field(default_factory=no_rows)
    labels: Ints = field(default_factory=no_rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: NDArray[Any]) -> LabeledRows:
        return LabeledRows(self.rows[index], self.labels[index])

    def among(self, is_kept: NDArray[np.bool_]) -> LabeledRows:
        """`is_kept` has an entry for each row of the table."""
        return self[is_kept[self.rows]]

    def by_row(self, size: int) -> Ints:
        """The label of each row of a table of that size, or -1."""
        labels = np.full(size, -1)
        labels[self.rows] = self.labels
        return labels

    def within(self, batch: range) -> LabeledRows:
        """With rows counted from the batch's first."""
        kept = self[_is_within(self.rows, batch)]
        return LabeledRows(kept.rows - batch.start, kept.labels)

    @classmethod
    def joined(cls, groups: Iterable[LabeledRows]) -> LabeledRows:
        rows, labels = zip(*((each.rows, each.labels) for each in groups), strict=True)
        return cls(np.concatenate(rows), np.concatenate(labels))


@dataclass(frozen=True, eq=False)
class Guesses:
    """One source's, for ascending rows. They are weighed, and are nobody's labels."""

    rows: Ints
    labels: Ints
    confidence: Floats
    """NaN where it gave none."""
    is_rule: bool = False
    """One that is in force. A suspended rule is as good as any other source."""

    @cached_property
    def classes(self) -> Ints:
        return np.unique(self.labels)

    @cached_property
    def relative_confidence(self) -> Floats:
        """By rank, with a mean of 0 and a spread of 1: an LLM's figures only put rows in order."""
        ranks = rankdata(self.confidence, nan_policy="omit")
        shares = (ranks - 0.5) / max(np.isfinite(ranks).sum(), 1)
        return np.asarray(np.nan_to_num(shares - 0.5) * np.sqrt(12))

    def find(self, rows: Ints) -> tuple[Ints, Ints]:
        """For the rows that it has a guess for: their places in `rows`, and here."""
        theirs = np.searchsorted(self.rows, rows)
        own = np.flatnonzero(theirs < len(self.rows))
        own = own[self.rows[theirs[own]] == rows[own]]
        return own, theirs[own]


@dataclass(frozen=True)
class KnownLabels:
    """No row has two labels. Between rounds any label may change or go."""

    answers: LabeledRows = field(default_factory=LabeledRows)
    """People's."""
    external: Mapping[Source, LabeledRows] = field(default_factory=dict)
    """Labels from elsewhere, by their source. They cost no budget."""
    skipped: Ints = field(default_factory=no_rows)
    """Rows that people skipped for good. They may have an unverified label."""
    standings: Mapping[Standing, Ints] = field(default_factory=dict)
    """The answered rows by their standing. One that is left out is settled."""
    guesses: Sequence[Guesses] = ()
    """Always of the whole table."""
    ruled: LabeledRows = field(default_factory=LabeledRows)
    """The labels of rules. They take the model's place on the rows that have none of the above."""

    @property
    def rows(self) -> Ints:
        """All that have a label, whoever gave it. People's come last."""
        return self._all.rows

    @property
    def labels(self) -> Ints:
        return self._all.labels

    @cached_property
    def trusted(self) -> LabeledRows:
        """The only labels that are taken as true: answers given with all of today's classes."""
        return self.answers[~self._is_outdated]

    @cached_property
    def unverified(self) -> LabeledRows:
        """They label their rows and teach the model, but are open to the queue and the audit."""
        return LabeledRows.joined([*self.external.values(), self.answers[self._is_outdated]])

    @cached_property
    def by_rule(self) -> LabeledRows:
        """The rows whose label is a rule's."""
        return self.ruled[~np.isin(self.ruled.rows, self.rows, kind="table")]

    @property
    def external_count(self) -> int:
        return sum(map(len, self.external.values()))

    @property
    def look_count(self) -> int:
        """At the least: overturning an answer takes two."""
        looked = self.standing(Standing.SPLIT, Standing.CONFIRMED, Standing.OVERTURNED)
        return len(looked) + len(self.standing(Standing.OVERTURNED))

    def standing(self, *wanted: Standing) -> Ints:
        return np.concatenate([self.standings.get(each, no_rows()) for each in wanted])

    def found(self, sought: int) -> Ints:
        """The rows that people have put in that class, unless a second look has disagreed."""
        rows = self.trusted.rows[self.trusted.labels == sought]
        return rows[~np.isin(rows, self.standing(Standing.SPLIT))]

    def open_rows(self, size: int) -> Ints:
        """Of a table of that size, those that are neither answered nor skipped."""
        is_open = np.ones(size, dtype=bool)
        is_open[self.trusted.rows] = is_open[self.skipped] = False
        return np.flatnonzero(is_open)

    def among(self, is_kept: NDArray[np.bool_]) -> KnownLabels:
        return self._changed(lambda each: each.among(is_kept), lambda rows: rows[is_kept[rows]])

    def within(self, batch: range) -> KnownLabels:
        """With rows counted from the batch's first."""
        return self._changed(
            lambda each: each.within(batch),
            lambda rows: rows[_is_within(rows, batch)] - batch.start,
        )

    def _changed(
        self, group: Callable[[LabeledRows], LabeledRows], rows: Callable[[Ints], Ints]
    ) -> KnownLabels:
        return replace(
            self,
            answers=group(self.answers),
            external={source: group(each) for source, each in self.external.items()},
            skipped=rows(self.skipped),
            standings={standing: rows(each) for standing, each in self.standings.items()},
            ruled=group(self.ruled),
        )

    @cached_property
    def _all(self) -> LabeledRows:
        return LabeledRows.joined([*self.external.values(), self.answers])

    @cached_property
    def _is_outdated(self) -> NDArray[np.bool_]:
        return np.isin(self.answers.rows, self.standing(Standing.UNVERIFIED))


def _is_within(rows: Ints, batch: range) -> NDArray[np.bool_]:
    return (rows >= batch.start) & (rows < batch.stop)
