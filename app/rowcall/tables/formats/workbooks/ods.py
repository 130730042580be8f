"""Reads OpenDocument spreadsheets. calamine unfolds every sheet as it opens one, so look first."""

import io
import re
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any
from xml.parsers import expat
from zipfile import ZipFile

from python_calamine import SheetMetadata

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput
from rowcall.tables.formats import base
from rowcall.tables.formats.workbooks.checks import MERGED, UNCALCULATED, cell_name, check_extent
from rowcall.tables.formats.workbooks.reader import WorkbookReader, locked, opened
from rowcall.tables.isolation import memory_cap

_CELLS = ("table:table-cell", "table:covered-table-cell")
_VALUES = {f"office:{kind}value" for kind in ("", "string-", "date-", "time-", "boolean-")}
_TEXTS = ("table:formula", "office:string-value", "office:date-value", "office:time-value")
_DURATION = re.compile(r"(-?)PT(\d{1,9})H(\d\d?)M(\d\d?(?:\.\d+)?)S")


class OdsReader(WorkbookReader):
    format = "ods"

    def _open(self) -> list[SheetMetadata]:
        archive = ZipFile(self._file)
        base.check_size(sum(part.file_size for part in archive.infolist()))
        with archive.open("META-INF/manifest.xml") as manifest:
            if b"encryption-data" in manifest.read(limits.MAX_ROW_BYTES):
                raise locked()
        self._survey = _Survey()
        with archive.open("content.xml") as content:
            self._survey.parser.ParseFile(content)
        memory_cap.allow(self._survey.held_bytes() + 2 * self._file.seek(0, io.SEEK_END))
        self._book = opened(self._file)
        return self._book.sheets_metadata

    def _load(self, name: str) -> None:
        found = self._survey.sheets[name]
        if found.untyped:  # calamine would leave them blank.
            raise InvalidInput(
                f"Some cells have text but no type, the first in {found.untyped}. "
                "Open the workbook in a spreadsheet, and save it again."
            )
        self._sheet = self._book.get_sheet_by_name(name, load_merged_cells=False)
        self._sheet_notes = list(found.notes.values())

    def _mended(self, values: list[Any], row: int) -> list[Any]:
        spans = self._survey.durations
        return [spans.get(value, value) if type(value) is str else value for value in values]


@dataclass
class _Sheet:
    name: str
    rows: int = 0
    columns: int = 0
    notes: dict[str, str] = field(default_factory=dict)
    untyped: str | None = None


class _Survey:
    """Measures what the sheets hold once their repeated rows, cells and spaces are written out."""

    def __init__(self) -> None:
        self.sheets: dict[str, _Sheet] = {}
        self.durations: dict[str, timedelta] = {}
        """calamine leaves those of a day or more, or below zero, as they are stored."""
        self._sheet = _Sheet("")
        self._earlier_cells = self._gaps = self._text_bytes = 0
        self._row = self._column = self._cell_start = self._depth = 0
        self._rows_alike = self._cells_alike = 1
        self._is_filled = self._in_text = False
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self._end
        self.parser.CharacterDataHandler = self._text

    def held_bytes(self) -> int:
        """A list and a grid of the values and of the formulas, and three sets of texts."""
        cells = self._earlier_cells + self._sheet.rows * self._sheet.columns
        return 224 * cells + 112 * min(self._gaps, limits.MAX_SHEET_CELLS) + 3 * self._text_bytes

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._depth:  # Inside a cell.
            self._depth += 1
            if self._depth == 2:
                self._in_text = tag == "text:p"
            if tag == "text:s":
                self._count_text(_count(attributes, "text:c"))
        elif tag in _CELLS:
            self._start_cell(attributes)
        elif tag == "table:table-row":
            self._rows_alike = _count(attributes, "table:number-rows-repeated")
            self._column = self._cell_start = 0
        elif tag == "table:table":
            self._earlier_cells += self._sheet.rows * self._sheet.columns
            self._sheet, self._row = _Sheet(attributes.get("table:name", "")), 0
            self.sheets[self._sheet.name] = self._sheet

    def _start_cell(self, attributes: dict[str, str]) -> None:
        self._depth, self._cell_start, sheet = 1, self._column, self._sheet
        self._cells_alike = _count(attributes, "table:number-columns-repeated")
        self._column += self._cells_alike
        self._is_filled = "office:value-type" in attributes or not _VALUES.isdisjoint(attributes)
        if "table:number-rows-spanned" in attributes:
            self._note_merged(attributes)
        if not self._is_filled and "table:formula" in attributes:
            sheet.notes.setdefault(UNCALCULATED, UNCALCULATED.format(self._place()))
        elif not self._is_filled:
            return
        if (rows := self._row + self._rows_alike) > sheet.rows or self._column > sheet.columns:
            sheet.rows, sheet.columns = rows, max(sheet.columns, self._column)
            check_extent(sheet.name, sheet.rows, sheet.columns, self._earlier_cells)
        self._count_text(
            sum(len(attributes[name].encode()) for name in _TEXTS if name in attributes)
        )
        if span := _DURATION.fullmatch(attributes.get("office:time-value", "")):
            length = timedelta(hours=int(span[2]), minutes=int(span[3]), seconds=float(span[4]))
            if span[1] or length.days:
                self.durations[span[0]] = -length if span[1] else length

    def _note_merged(self, attributes: dict[str, str]) -> None:
        down, across = (
            _count(attributes, f"table:number-{by}-spanned") for by in ("rows", "columns")
        )
        if down > 1:
            end = cell_name(self._row + down - 1, self._cell_start + across - 1)
            self._sheet.notes.setdefault(MERGED, MERGED.format(f"{self._place()}:{end}"))

    def _end(self, tag: str) -> None:
        if self._depth:
            self._depth -= 1
        elif tag == "table:table-row":
            self._row += self._rows_alike
            self._gaps += self._cell_start  # Blanks are held up to a row's last run of them.

    def _text(self, text: str) -> None:
        if self._depth:
            self._count_text(len(text.encode()))
            if not self._is_filled and self._depth > 1 and self._in_text and text.strip():
                self._sheet.untyped = self._sheet.untyped or self._place()

    def _count_text(self, size: int) -> None:
        self._text_bytes += size * self._rows_alike * self._cells_alike
        base.check_size(self._text_bytes)

    def _place(self) -> str:
        return cell_name(self._row, self._cell_start)


def _count(attributes: dict[str, str], name: str) -> int:
    return max(int(attributes.get(name, 1)), 1)
