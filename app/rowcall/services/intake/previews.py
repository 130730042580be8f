"""A look at the start of a file, before it is imported."""

from dataclasses import dataclass
from functools import cached_property
from typing import BinaryIO

import pyarrow as pa

from rowcall.domain.columns import Column, ReadOptions
from rowcall.tables.hints import column_warnings
from rowcall.tables.kinds import profile_columns
from rowcall.tables.loading import FileFacts, load_table


@dataclass(frozen=True)
class Preview(FileFacts):
    head: pa.Table

    def columns(self) -> list[Column]:
        return self._columns

    @cached_property
    def _columns(self) -> list[Column]:
        return profile_columns(self.head)

    def warnings(self, label_column: str | None) -> dict[str, str]:
        """By column: it looks like a key, or it gives the label away."""
        return column_warnings(self.head, self.columns(), label_column)

    def rows(self, count: int) -> list[dict[str, str]]:
        rows: list[dict[str, str]] = self.head.slice(0, count).to_pylist()
        return rows


def look(file: BinaryIO, options: ReadOptions, *, whole: bool = False) -> Preview:
    head, facts = load_table(file, options, preview=not whole)
    return Preview(head=head, **vars(facts))
