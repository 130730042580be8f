"""Reads xlsx workbooks. A preview loads only the first rows of its sheet."""

from datetime import time
from typing import Any

from python_calamine import SheetMetadata

from rowcall.tables.formats.workbooks.parts import WorkbookParts
from rowcall.tables.formats.workbooks.reader import WorkbookReader, opened


class XlsxReader(WorkbookReader):
    format = "xlsx"

    def _open(self) -> list[SheetMetadata]:
        self._parts = WorkbookParts(self._file)
        with opened(self._parts.outline()) as book:
            return book.sheets_metadata

    def _load(self, name: str) -> None:
        file = self._file
        if self._most_bytes:
            file, self._is_whole = self._parts.start_of(name, self._most_bytes)
        parts = WorkbookParts(file)
        self._sheet_notes, self._early = parts.check(name), parts.early
        with opened(file) as book:
            self._sheet = book.get_sheet_by_name(name, load_merged_cells=False)

    def _mended(self, values: list[Any], row: int) -> list[Any]:
        if not (early := self._early.get(row)):
            return values
        return [
            early.get(column, value) if type(value) is time else value
            for column, value in enumerate(values, start=self._first_column)
        ]
