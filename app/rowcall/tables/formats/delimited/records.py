"""Text to records of cells, with faults that name their line."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput, TooLarge
from rowcall.tables.formats.base import undecodable
from rowcall.tables.formats.delimited.quoting import Quoting, unquoted, without_formulas
from rowcall.tables.formats.grid.lines import Record

# As a separator, a line break says that the file has one column.
ONE_COLUMN = "\n"

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quotings: tuple[Quoting, ...]
    """The file's own, then those to try on a record that it cannot read."""


def read_records(
    text: io.TextIOWrapper, dialect: Dialect, *, first_line: int = 1
) -> Iterator[Record]:
    """Read from the given line on."""
    separator = "\0" if dialect.separator == ONE_COLUMN else dialect.separator
    usual, *others = dialect.quotings
    start, size, width = first_line, 0, 0
    taken: list[str] = []
    put_back: deque[str] = deque()

    def lines() -> Iterator[str]:
        """From the start of the present record, also if that was read before."""
        nonlocal size
        put_back.extendleft(reversed(taken))
        taken.clear()
        size = 0
        while line := put_back.popleft() if put_back else text.readline(limits.MAX_ROW_BYTES + 1):
            taken.append(line)
            if not size:  # Files that were joined, or given a title, keep their marks.
                line = line.lstrip("\ufeff")
            size += len(line) if line.isascii() else len(line.encode())
            if size > limits.MAX_ROW_BYTES:
                raise _too_long("row", start, limits.MAX_ROW_BYTES)
            yield without_formulas(line, separator) if "=" in line else line

    def has_swallowed_rows() -> bool:
        """A stray quote, and another some lines on, make one cell of whole rows."""
        is_possible = unquoted in others and width > 1 and len(taken) > 1
        return is_possible and all(line.count(separator) == width - 1 for line in taken)

    def mended(error: csv.Error) -> list[str]:
        widths = {}
        for quoting in others:
            with suppress(csv.Error):
                cells = next(quoting(lines(), separator))
                if not has_swallowed_rows():
                    widths[quoting] = len(cells)
        if not widths:
            raise _explained(error, start) from error
        return next(max(widths, key=lambda each: widths[each] == width)(lines(), separator))

    try:
        text.seek(0)
        for _ in range(first_line - 1):
            text.readline(limits.MAX_ROW_BYTES + 1)
        parser = usual(lines(), separator)
        while True:
            try:
                for cells in parser:
                    if len(taken) > 1 and has_swallowed_rows():
                        raise csv.Error
                    if size > limits.MAX_CELL_BYTES:
                        _check_cell_sizes(start, cells)
                    yield start, size, cells
                    start, size, width = start + len(taken), 0, len(cells)
                    taken.clear()
                return
            except csv.Error as error:
                parser = chain([mended(error)], usual(lines(), separator))
    except UnicodeError as error:
        raise undecodable(start, text.encoding) from error


def _check_cell_sizes(line: int, cells: list[str]) -> None:
    if any(len(cell.encode()) > limits.MAX_CELL_BYTES for cell in cells):
        raise _too_long("cell", line, limits.MAX_CELL_BYTES)


def _too_long(what: str, line: int, limit: int) -> TooLarge:
    return TooLarge(
        f"Line {line} has a {what} of more than {limit / 1024**2:g} MB. "
        "Shorten it, or close the quote that was left open there."
    )


def _explained(error: csv.Error, line: int) -> InvalidInput:
    if "field limit" in str(error):
        return _too_long("cell", line, limits.MAX_CELL_BYTES)
    if "end of data" in str(error):
        return InvalidInput(f"Line {line} opens a quote that is never closed. Close or remove it.")
    return InvalidInput(
        f"Line {line} has a quote that is not closed at the end of its cell. "
        'Close it, and write a quote inside a quoted cell twice ("").'
    )
