"""The rows under a header, for files that people lay out by hand: CSV and workbooks."""

import re
from abc import abstractmethod
from collections.abc import Iterator

import pyarrow as pa

from app.tables.formats import source
from app.tables.formats.base import SizedRow, TableReader, batched, check_rows, no_rows
from app.tables.formats.layout import Layout
from app.tables.formats.records import Record, is_empty
from app.tables.formats.shape import Shape

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)


class GridReader(TableReader):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self._layout = layout
        self._shape = Shape(layout)
        self.columns = self._shape.columns
        self._note(*self._shape.notes)
        if layout.titles:
            self._note(
                f"The header is on line {layout.header_line}. The lines above it were skipped."
            )
        # Reading also finds an open quote in the header, which is the better explanation.
        if not layout.rows and next(self._rows(), None) is None:
            raise no_rows()

    @abstractmethod
    def _records(self) -> Iterator[Record]:
        """From the header on."""

    def _is_blank_row(self, cells: list[str]) -> bool:
        """Whether this record with nothing in it was written as a row on purpose."""
        return False

    def batches(self) -> Iterator[pa.RecordBatch]:
        with source.explaining_damage():
            yield from batched(self._rows(), self.schema)

    def _rows(self) -> Iterator[SizedRow]:
        shape, records = self._shape, self._records()
        next(records)
        empty, short = _Tally("Empty rows were skipped"), _Tally("Short rows got blank last cells")
        last_row: list[str] = []
        for count, (line, size, cells) in enumerate(records, start=1):
            blank = not (cells and cells[0].strip()) and is_empty(cells)
            if blank and not self._is_blank_row(cells):
                empty.add(line)
                continue
            check_rows(count - empty.count)
            if len(cells) < shape.end:
                short.add(line)
            if shape.start or len(cells) != shape.end:
                cells = shape.fit(line, cells)
            last_row = cells
            yield size, cells
        self._note(*(str(tally) for tally in (empty, short) if tally.count))
        if last_row and _TOTAL.fullmatch(last_row[0].strip()):
            self._note("The last row looks like totals. It was kept; remove it if it is not a row.")


class _Tally:
    """Counts the lines that one note is about."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._first_line = 0
        self.count = 0

    def add(self, line: int) -> None:
        self._first_line = self._first_line or line
        self.count += 1
        check_rows(self.count)

    def __str__(self) -> str:
        return f"{self._what}: {self.count:,}, the first on line {self._first_line}."
