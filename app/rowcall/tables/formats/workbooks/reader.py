"""Reads one sheet of a workbook. Each kind of workbook adds how its sheets are loaded."""

import zlib
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from typing import Any, BinaryIO
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError
from zipfile import BadZipFile

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetMetadata,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, listed
from rowcall.tables.formats import source
from rowcall.tables.formats.base import check_row
from rowcall.tables.formats.grid.layout import first_line_of, layout_of
from rowcall.tables.formats.grid.lines import Record
from rowcall.tables.formats.grid.reader import GridReader

_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, RuntimeError, OverflowError),
    *(CalamineError, ParseError, ExpatError, LookupError, ValueError),
)


class WorkbookReader(GridReader):
    _sheet: CalamineSheet
    _sheet_notes: list[str]

    def __init__(self, file: BinaryIO, options: ReadOptions, *, preview: bool) -> None:
        self._file, self._line, self._is_whole = file, 0, True
        self._most_bytes = source.PREVIEW_BYTES // 2 if preview else 0
        with _explaining_damage():
            sheets = self._choose_sheet(options.sheet)
        first_line = first_line_of(options)
        super().__init__(layout_of(self._records(first_line), options, first_line), options)
        self.sheets, self._line = sheets, 0
        self.options = ReadOptions(sheet=self._sheet.name, header_line=self._layout.header_line)
        self._note(*self._sheet_notes)
        if not options.sheet and len(sheets) > 1:
            others = listed(name for name in sheets if name != self._sheet.name)
            self._note(f'The sheet "{self._sheet.name}" was read. The workbook also has {others}.')

    def progress(self) -> float:
        return self._line / (self._sheet.total_height + 1) if self._is_whole else 0.0

    def _choose_sheet(self, wanted: str | None) -> list[str]:
        """Load the wanted sheet, or else the first with data, and give the names of all."""
        sheets = [each for each in self._open() if each.typ == SheetTypeEnum.WorkSheet]
        names = [each.name for each in sheets]
        if wanted and wanted not in names:
            raise InvalidInput(
                f"There is no sheet {listed([wanted])}. Choose from {listed(names)}."
            )
        visible = [each.name for each in sheets if each.visible == SheetVisibleEnum.Visible]
        candidates = [wanted] if wanted else visible
        # A cover sheet with a line or two in one column is not the table.
        for least_cells in (3, 1):
            for name in candidates:
                self._load(name)
                if self._sheet.height * self._sheet.width >= least_cells:
                    return names
        which = f"The sheet {listed([wanted])}" if wanted else "Every visible sheet"
        raise InvalidInput(f"{which} is empty. It needs a header and at least one row.")

    @abstractmethod
    def _open(self) -> list[SheetMetadata]: ...

    @abstractmethod
    def _load(self, name: str) -> None:
        """Set the sheet and its notes. A preview may stop at `_most_bytes`, if it says so."""

    @abstractmethod
    def _mended(self, values: list[Any], row: int) -> list[Any]:
        """With what calamine misreads in this kind of workbook put right. Rows count from 0."""

    @property
    def _first_column(self) -> int:
        return (self._sheet.start or (0, 0))[1]

    def _records(self, first_line: int) -> Iterator[Record]:
        self._line = first_line - 1
        rows: Iterator[list[Any]] = self._sheet.iter_rows(preserve_errors=True)
        with _explaining_damage():
            for values in islice(rows, self._line, None):
                values = self._mended(values, self._line)
                self._line += 1
                cells = [value if type(value) is str else _text(value) for value in values]
                size = len(",".join(cells).encode())
                if size > limits.MAX_CELL_BYTES:
                    check_row(f"Line {self._line}", [len(cell.encode()) for cell in cells])
                yield self._line, size, cells
            if not self._is_whole:  # A preview has read past the start.
                self._most_bytes *= 4
                self._load(self._sheet.name)
                yield from self._records(self._line + 1)


def opened(file: BinaryIO) -> CalamineWorkbook:
    file.seek(0)
    return CalamineWorkbook.from_filelike(file)


def locked() -> InvalidInput:
    return InvalidInput("The workbook is password-protected. Save a copy with no password.")


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in Rust comes as an exception whose class cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise InvalidInput(
            "The workbook is damaged, cut short or locked. Save it again as xlsx."
        ) from error


def _text(value: Any) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 2**63 else repr(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, timedelta):
        return _duration(value)
    return str(value)


def _duration(span: timedelta) -> str:
    """In hours, as a spreadsheet shows it: 26:30:00."""
    hours, rest = divmod(abs(span), timedelta(hours=1))
    return f"{'-' if span < timedelta() else ''}{hours}{str(rest)[1:]}"
