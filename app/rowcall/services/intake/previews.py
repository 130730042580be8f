"""A look at a file, or at its start, before it is imported."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import BinaryIO

import pyarrow as pa

from rowcall.domain.classes import MAX_CLASSES
from rowcall.domain.columns import Column, ReadOptions
from rowcall.domain.errors import InvalidInput
from rowcall.services.intake import row_ids
from rowcall.tables.hints import cells_with_accents, column_warnings
from rowcall.tables.kinds import profile_columns, spread_rows
from rowcall.tables.loading import FileFacts, load_table
from rowcall.tables.roles import Value, count_values

# Some are spellings of one class.
_MOST_VALUES = 3 * MAX_CLASSES


@dataclass(frozen=True)
class Preview(FileFacts):
    """What takes a pass over the rows is kept, since a page asks again after every change."""

    head: pa.Table
    _values: dict[str, list[Value] | None] = field(default_factory=dict)
    _id_faults: dict[str, str | None] = field(default_factory=dict)

    def columns(self) -> list[Column]:
        return self._columns

    @cached_property
    def _columns(self) -> list[Column]:
        return profile_columns(self.head)

    def values(self, name: str) -> list[Value] | None:
        """None if they are far too many to be classes."""
        if name not in self._values:
            column = self.head.select([name])
            stages = (spread_rows(column), column)
            are_few = all(len(rows[name].unique()) <= _MOST_VALUES for rows in stages)
            self._values[name] = count_values(column[name]) if are_few else None
        return self._values[name]

    @cached_property
    def accents(self) -> list[str]:
        return cells_with_accents(self.head)

    def id_fault(self, name: str) -> str | None:
        """Why the column cannot hold the ids."""
        if name not in self._id_faults:
            try:
                row_ids.require_unique(self.head[name], name)
                self._id_faults[name] = None
            except InvalidInput as error:
                self._id_faults[name] = str(error)
        return self._id_faults[name]

    def warnings(self, label_column: str | None) -> dict[str, str]:
        """By column: it looks like a key, or it gives the label away."""
        return column_warnings(self.head, self.columns(), label_column)

    def rows(self, count: int) -> list[dict[str, str]]:
        rows: list[dict[str, str]] = self.head.slice(0, count).to_pylist()
        return rows


def look(
    file: BinaryIO,
    options: ReadOptions,
    *,
    whole: bool = False,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Preview:
    head, facts = load_table(file, options, preview=not whole, on_progress=on_progress)
    return Preview(head=head, **vars(facts))
