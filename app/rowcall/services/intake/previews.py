"""A look at the start of a file, before it is imported."""

from dataclasses import dataclass
from typing import BinaryIO

import pyarrow as pa

from rowcall.domain.columns import Column, ReadOptions
from rowcall.tables.hints import column_warnings
from rowcall.tables.kinds import profile_columns
from rowcall.tables.reader import open_table

_PREVIEW_ROWS = 2_000
_PREVIEW_BYTES = 2**22


@dataclass(frozen=True)
class Preview:
    head: pa.Table
    is_whole_file: bool
    options: ReadOptions
    notes: list[str]
    format: str
    sheets: list[str]

    def columns(self) -> list[Column]:
        return profile_columns(self.head)

    def warnings(self, label_column: str | None) -> dict[str, str]:
        """By column: it looks like a key, or it gives the label away."""
        return column_warnings(self.head, self.columns(), label_column)

    def rows(self, count: int) -> list[dict[str, str]]:
        rows: list[dict[str, str]] = self.head.slice(0, count).to_pylist()
        return rows


def look(file: BinaryIO, options: ReadOptions) -> Preview:
    file.seek(0)
    batches: list[pa.RecordBatch] = []
    with open_table(file, options, preview=True) as reader:
        is_whole_file = True
        for batch in reader.batches():
            batches.append(batch)
            rows, size = sum(map(len, batches)), sum(each.nbytes for each in batches)
            if rows >= _PREVIEW_ROWS or size >= _PREVIEW_BYTES:
                is_whole_file = False
                break
        head = pa.Table.from_batches(batches)
        return Preview(
            head, is_whole_file, reader.options, reader.notes, reader.format, reader.sheets
        )
