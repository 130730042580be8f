"""Reads the binary workbooks of Excel 5 to 2003. calamine loads all their sheets at once."""

import io
import re
from datetime import time
from functools import cached_property
from typing import Any

from python_calamine import CalamineError, SheetMetadata

from rowcall.domain import limits
from rowcall.tables.formats import signatures
from rowcall.tables.formats.workbooks.checks import MERGED, cell_name, check_extent
from rowcall.tables.formats.workbooks.dates import Moment, early_moment
from rowcall.tables.formats.workbooks.reader import WorkbookReader, locked, opened
from rowcall.tables.isolation import memory_cap

_FULL_SHEET_BYTES = 32 * 65_536 * 256
# The file's directory names its parts in UTF-16.
_PART_NAME = re.compile(rb"((?:[ -~]\0){8,31})\0\0")
# Records have a type and a length of two bytes each. FILEPASS follows the first one.
_FILEPASS = re.compile(rb"(?s)\x09\x08(\x10\0.{16}|\x08\0.{8})(\x86\0\0\0)?\x2f\0")
_FROM_1904 = b"\x22\0\x02\0\x01\0"
# The styles (XF) stand together, and a workbook has at least 16. Each names its number format.
_STYLE = re.compile(rb"(?s)(\xe0\0\x14\0..)..(.{16})")
_STYLES = re.compile(rb"(?s)\xe0\0\x14\0.{20}(?:\xe0\0\x14\0.{20}){15,}")


class XlsReader(WorkbookReader):
    format = "xls"

    def _open(self) -> list[SheetMetadata]:
        size = self._file.seek(0, io.SEEK_END)
        # A cell of six bytes is held in a list and in a grid, and has its own copy of a text.
        self._room = _FULL_SHEET_BYTES + 2 * size + min(64 * size, limits.MAX_FILE_BYTES)
        memory_cap.allow(self._room)
        try:
            self._book = opened(self._file)
        except CalamineError:
            self._name_the_cause()
            raise
        return self._book.sheets_metadata

    def _name_the_cause(self) -> None:
        """Other Office files, and any xlsx with a password, come in the same container."""
        content = self._content()
        names = {name.decode("utf-16-le") for name in _PART_NAME.findall(content)}
        if "EncryptedPackage" in names or _FILEPASS.search(content):
            raise locked()
        signatures.check_parts(names)

    def _load(self, name: str) -> None:
        self._sheet = self._book.get_sheet_by_name(name, load_merged_cells=True)
        check_extent(name, self._sheet.height, self._sheet.width)
        self._sheet_notes = [
            MERGED.format(f"{cell_name(*first)}:{cell_name(*last)}")
            for first, last in self._sheet.merged_cell_ranges
            if first[0] < last[0]
        ][:1]

    def _mended(self, values: list[Any], row: int) -> list[Any]:
        return [
            self._meant(value, row, column) if type(value) is time else value
            for column, value in enumerate(values, start=self._first_column)
        ]

    def _meant(self, value: time, row: int, column: int) -> Moment | time:
        days = self._negative_numbers.get((row, column))
        if days is None:
            return value
        return early_moment(days, is_date=days <= -1, from_1904=self._from_1904)

    @cached_property
    def _negative_numbers(self) -> dict[tuple[int, int], float]:
        """By row and column, from a copy of the workbook in which no cell has a number format."""
        memory_cap.allow(2 * self._room)
        plain = _STYLES.sub(lambda run: _STYLE.sub(b"\\1\0\0\\2", run[0]), self._content())
        with opened(io.BytesIO(plain)) as book:
            sheet = book.get_sheet_by_name(self._sheet.name, load_merged_cells=False)
        return {
            (row, column): float(value)
            for row, values in enumerate(sheet.iter_rows())
            for column, value in enumerate(values, start=self._first_column)
            if isinstance(value, int | float) and value < 0
        }

    @cached_property
    def _from_1904(self) -> bool:
        content = self._content()
        if not (styles := _STYLES.search(content)):
            return False
        first_record = content.rfind(b"\x09\x08\x10\0", 0, styles.start())
        return _FROM_1904 in content[max(first_record, 0) : styles.start()]

    def _content(self) -> bytes:
        self._file.seek(0)
        return self._file.read()
