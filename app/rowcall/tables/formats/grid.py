"""The rows under a header, for files that people lay out by hand: CSV and workbooks."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa

from rowcall.tables.formats import source
from rowcall.tables.formats.base import SizedRow, TableReader, batched, check_rows, no_rows
from rowcall.tables.formats.layout import Layout
from rowcall.tables.formats.records import Record, is_empty
from rowcall.tables.formats.shape import Shape

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)


class GridReader(TableReader):
    def __init__(self, layout: Layout) -> None:
        super().__init__()
        self._layout = layout
        self._shape = Shape(layout)
        self.columns = self._shape.columns
        self._note(*self._shape.notes)
        self.set_aside = {line: " ".join(cells).strip() for line, _, cells in layout.titles}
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
        shape, header = self._shape, self._layout.header
        short = _Tally("Short rows got blank last cells")
        repeats = _Tally("Rows that repeat the header were kept")
        last_row: list[str] = []
        for count, (line, size, cells) in enumerate(self._row_records(), start=1):
            check_rows(count)
            if cells == header and not is_empty(cells):
                repeats.add(line)
            if len(cells) < shape.end:
                short.add(line)
            if shape.start or len(cells) != shape.end:
                cells = shape.fit(line, cells)
            last_row = cells
            yield size, cells
        self._note(*short.notes(), *repeats.notes())
        if _TOTAL.fullmatch(next(filter(None, map(str.strip, last_row)), "")):
            self._note("The last row looks like totals. It was kept; remove it if it is not a row.")

    def _row_records(self) -> Iterator[Record]:
        """In one column an empty line is a blank cell, and skipping it would renumber the rest."""
        keeps_gaps = len(self.columns) == 1 and not self._layout.empty_lines_are_spacing
        skipped = _Tally("Empty rows were skipped")
        kept = _Tally("Empty lines were kept as rows with a blank cell")
        for record in islice(self._records(), 1, None):
            line, _, cells = record
            blank = not (cells and cells[0].strip()) and is_empty(cells)
            if blank and not self._is_blank_row(cells):
                skipped.add(line)
                continue
            if keeps_gaps and skipped.count:  # Only now is it known that they do not end the file.
                for empty_line in range(line - skipped.count, line):
                    kept.add(empty_line)
                    yield empty_line, 0, [""] * self._shape.end
                skipped.clear()
            yield record
        self._note(*skipped.notes(), *kept.notes())


class _Tally:
    """Counts the lines that one note is about."""

    def __init__(self, what: str) -> None:
        self._what = what
        self.clear()

    def clear(self) -> None:
        self._first_line = self.count = 0

    def add(self, line: int) -> None:
        self._first_line = self._first_line or line
        self.count += 1
        check_rows(self.count)

    def notes(self) -> list[str]:
        note = f"{self._what}: {self.count:,}, the first on line {self._first_line}."
        return [note] if self.count else []
