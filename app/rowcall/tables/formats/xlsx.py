"""Reads xlsx workbooks. A preview loads only the first rows of its sheet."""

from datetime import time
from typing import Any

from python_calamine import SheetMetadata

from rowcall.tables.formats.workbook import WorkbookReader, opened
from rowcall.tables.formats.workbook_parts import WorkbookParts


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
        self._loaded = WorkbookParts(file)
        self._sheet_notes = self._loaded.check(name)
        self._early: dict[tuple[int, int], Any] | None = None
        with opened(file) as book:
            self._sheet = book.get_sheet_by_name(name, load_merged_cells=False)

    def _meant(self, value: time, row: int, column: int) -> Any:
        if self._early is None:
            self._early = self._loaded.early_moments(self._sheet.name)
        return self._early.get((row, column), value)
