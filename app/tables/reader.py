"""The one way in: a file becomes named columns and batches of text cells."""

import io
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

import pyarrow as pa

from app.domain import limits
from app.domain.columns import ReadOptions
from app.domain.errors import InvalidInput, TooLarge
from app.tables import source
from app.tables.layout import find_layout
from app.tables.records import is_empty, read_records
from app.tables.shape import Shape

BATCH_ROWS = 512
BATCH_BYTES = 256 * 1024

_TOTAL = re.compile(r"((grand )?totals?|sum|summe|gesamt):?", re.IGNORECASE)


class TableReader(ABC):
    """What every format gives. `notes` is complete once the last batch has been read."""

    columns: list[str]
    options: ReadOptions
    notes: list[str]

    @abstractmethod
    def batches(self) -> Iterator[pa.RecordBatch]:
        """Every row from the first, each cell as the text in the file."""

    @abstractmethod
    def progress(self) -> float:
        """The share of the file that has been read, from 0 to 1."""

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, pa.string()) for name in self.columns])

    def read_all(self) -> pa.Table:
        return pa.Table.from_batches(self.batches(), self.schema)


@contextmanager
def open_table(
    file: BinaryIO, options: ReadOptions, *, preview: bool = False
) -> Iterator[TableReader]:
    """Open a seekable file, and leave it open afterwards.

    A preview judges the encoding by the start of the file alone, so a full read should be given
    the user's options, not the preview's.
    """
    with source.explaining_damage():
        stream, size = source.unpack(file, preview=preview)
        examined = min(size, source.PREVIEW_BYTES) if preview else size
        encoding = options.encoding or source.detect_encoding(stream, examined)
    text = source.as_text(stream, encoding)
    try:
        with source.explaining_damage():
            reader = _DelimitedReader(text, size, options)
        yield reader
    finally:
        if not file.closed:
            text.detach()


class _DelimitedReader(TableReader):
    def __init__(self, text: io.TextIOWrapper, size: int, options: ReadOptions) -> None:
        self._text, self._size = text, size
        self._layout = layout = find_layout(text, options)
        self._shape = Shape(layout)
        self.columns = self._shape.columns
        self.options = ReadOptions(
            encoding=text.encoding,
            separator=layout.dialect.separator,
            header_line=layout.header_line,
        )
        self.notes = list(self._shape.notes)
        if layout.titles:
            self.notes.append(
                f"The header is on line {layout.header_line}. The lines above it were skipped."
            )
        if not layout.rows:
            next(self._rows(), None)  # An open quote in the header is the better explanation.
            raise InvalidInput("The file has a header but no rows. Add at least one row.")
        text.seek(0)

    def progress(self) -> float:
        return min(cast(BinaryIO, self._text.buffer).tell() / self._size, 1.0)

    def batches(self) -> Iterator[pa.RecordBatch]:
        schema = self.schema
        rows: list[list[str]] = []
        total = 0
        with source.explaining_damage():
            for size, cells in self._rows():
                if len(rows) == BATCH_ROWS or (rows and total + size > BATCH_BYTES):
                    yield _batch(rows, schema)
                    rows, total = [], 0
                rows.append(cells)
                total += size
        if rows:
            yield _batch(rows, schema)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        layout, shape = self._layout, self._shape
        records = read_records(self._text, layout.dialect, first_line=layout.header_line)
        next(records)
        empty, short = _Tally("Empty rows were skipped"), _Tally("Short rows got blank last cells")
        last_row: list[str] = []
        for count, (line, size, cells) in enumerate(records, start=1):
            if not (cells and cells[0].strip()) and is_empty(cells):
                empty.add(line)
                continue
            if count - empty.count > limits.MAX_ROWS:
                raise _too_many_rows()
            if len(cells) < shape.end:
                short.add(line)
            if shape.start or len(cells) != shape.end:
                cells = shape.fit(line, cells)
            last_row = cells
            yield size, cells
        found = [str(tally) for tally in (empty, short) if tally.count]
        if last_row and _TOTAL.fullmatch(last_row[0].strip()):
            found.append(
                "The last row looks like totals. It was kept; remove it if it is not a row."
            )
        self.notes += [note for note in found if note not in self.notes]


class _Tally:
    """Counts the lines that one note is about."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._first_line = 0
        self.count = 0

    def add(self, line: int) -> None:
        self._first_line = self._first_line or line
        self.count += 1
        if self.count > limits.MAX_ROWS:
            raise _too_many_rows()

    def __str__(self) -> str:
        return f"{self._what}: {self.count:,}, the first on line {self._first_line}."


def _too_many_rows() -> TooLarge:
    return TooLarge(f"The file has more than {limits.MAX_ROWS:,} rows. Split it.")


def _batch(rows: list[list[str]], schema: pa.Schema) -> pa.RecordBatch:
    columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
    return pa.RecordBatch.from_arrays(columns, schema=schema)
