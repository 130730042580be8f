"""The rows under a header, for files that people lay out by hand: CSV and workbooks."""

from abc import abstractmethod
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, listed
from rowcall.tables.formats import source
from rowcall.tables.formats.base import SizedRow, TableReader, batched, check_rows, no_rows
from rowcall.tables.formats.grid.layout import Layout, head_of
from rowcall.tables.formats.grid.lines import Line, Record, is_empty
from rowcall.tables.formats.grid.remarks import MOST_FOOTER_LINES, footer_length
from rowcall.tables.formats.grid.shape import Shape

_LONGEST_REMARK = 2**14
_SHOWN_CHARACTERS = 200


class GridReader(TableReader):
    def __init__(self, layout: Layout, options: ReadOptions) -> None:
        super().__init__()
        self._layout, self._every_line = layout, options.every_line
        self._shape = Shape(layout)
        self._after_gaps: deque[int] = deque(maxlen=MOST_FOOTER_LINES + 1)
        self.columns = self._shape.columns
        self._note(*self._shape.notes)
        titles = self._titles() if options.header_line else []
        self._set_aside("above the rows", titles + layout.skipped)
        # Reading also finds an open quote in the header, which is the better explanation.
        if not layout.rows and next(self._rows(), None) is None:
            raise no_rows()

    @abstractmethod
    def _records(self, first_line: int) -> Iterator[Record]:
        """From that line on."""

    def _is_blank_row(self, cells: list[str]) -> bool:
        """Whether this record with nothing in it was written as a row on purpose."""
        return False

    def batches(self) -> Iterator[pa.RecordBatch]:
        with source.explaining_damage():
            yield from batched(self._rows(), self.schema)

    def _titles(self) -> list[Line]:
        """Above a header that the owner chose, as far as they can be read."""
        titles = []
        with suppress(InvalidInput):
            for record in head_of(self._records(1)):
                if record[0] >= self._layout.header_line:
                    break
                titles += [] if is_empty(record[2]) else [Line(*record, follows_gap=False)]
        return titles

    def _rows(self) -> Iterator[SizedRow]:
        shape, most_rows = self._shape, limits.MAX_ROWS
        width = None if shape.start else shape.end
        short = _Tally("Short rows got blank last cells")
        records = self._row_records()
        if not self._every_line and len(self.columns) > 1:
            records = self._without_remarks(records)
        for count, (line, size, cells) in enumerate(records, start=1):
            if count > most_rows:
                check_rows(count)
            if len(cells) != width:
                if len(cells) < shape.end:
                    short.add(line)
                cells = shape.fit(line, cells)
            yield size, cells
        self._note(*short.notes())

    def _without_remarks(self, records: Iterator[Record]) -> Iterator[Record]:
        """Only the end of the file shows which lines were its footer, so the latest wait."""
        header = self._layout.header and self._layout.header.cells
        # Names that look like values may be repeated by a row.
        drops = header and self._layout.pattern.name_votes(header) > 0
        repeats = _Tally(f"Lines that repeat the header were {'set aside' if drops else 'kept'}")
        waiting: deque[Record] = deque()
        most_waiting = MOST_FOOTER_LINES + 1
        for record in records:
            if record[2] == header:
                repeats.add(record[0])
                if drops:
                    continue
            waiting.append(record)
            if record[1] > _LONGEST_REMARK:
                yield from waiting
                waiting.clear()
            elif len(waiting) > most_waiting:
                yield waiting.popleft()
        first_row = self._layout.rows[0].number if self._layout.rows else 0
        lines = [
            Line(*each, each[0] in self._after_gaps) for each in waiting if each[0] > first_row
        ]
        count = footer_length(lines, self._layout.pattern)
        self._set_aside("below the rows", lines[len(lines) - count :])
        yield from list(waiting)[: len(waiting) - count]
        self._note(*repeats.notes())

    def _row_records(self) -> Iterator[Record]:
        """In one column an empty line is a blank cell, and skipping it would renumber the rest."""
        layout = self._layout
        has_gaps = not layout.empty_lines_are_spacing
        keeps_gaps = has_gaps and len(self.columns) == 1
        skipped = _Tally("Empty rows were skipped")
        kept = _Tally("Empty lines were kept as rows with a blank cell")
        last_above = max([layout.header_line, *(line.number for line in layout.skipped)])
        follows_gap = False
        for record in self._records(layout.first_line):
            line, _, cells = record
            if line <= last_above:
                continue
            blank = not (cells and cells[0].strip()) and is_empty(cells)
            if blank and not self._is_blank_row(cells):
                skipped.add(line)
                follows_gap = has_gaps
                continue
            if follows_gap:
                follows_gap = False
                self._after_gaps.append(line)
                if keeps_gaps:  # Only now is it known that they do not end the file.
                    for empty_line in range(line - skipped.count, line):
                        kept.add(empty_line)
                        yield empty_line, 0, [""] * self._shape.end
                    skipped.clear()
            yield record
        self._note(*skipped.notes(), *kept.notes())

    def _set_aside(self, where: str, lines: list[Line]) -> None:
        texts = {
            line.number: " | ".join(filter(None, map(str.strip, line.cells)))[:_SHOWN_CHARACTERS]
            for line in lines
        }
        self.set_aside |= texts
        if lines:
            first, last = lines[0].number, lines[-1].number
            which = (
                f"line {first}" if first == last else f"{len(lines)} lines from {first} to {last}"
            )
            self._note_set_aside(f"Set aside {where}: {which} ({listed(texts.values(), 3)}).")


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
