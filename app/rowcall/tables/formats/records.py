"""Text to records of cells, with faults that name their line."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput, TooLarge

# As a separator, a line break says that the file has one column.
ONE_COLUMN = "\n"

# The line that a record starts on, its size in bytes, and its cells.
Record = tuple[int, int, list[str]]

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quoted: bool = True
    spaced: bool = False


def read_records(
    text: io.TextIOWrapper, dialect: Dialect, *, first_line: int = 1, strict: bool = True
) -> Iterator[Record]:
    """Read from the given line on. Unless `strict`, a misplaced quote passes."""
    start, size = first_line, 0

    def lines() -> Iterator[str]:
        nonlocal size
        text.seek(0)
        number = 0
        while line := text.readline(limits.MAX_ROW_BYTES + 1):
            number += 1
            if not size:  # Files that were joined, or given a title, keep their marks.
                line = line.lstrip("\ufeff")
            if number >= first_line:
                size += len(line) if line.isascii() else len(line.encode())
                if size > limits.MAX_ROW_BYTES:
                    raise _too_long("row", start, limits.MAX_ROW_BYTES)
                yield line

    parser = csv.reader(
        lines(),
        delimiter="\0" if dialect.separator == ONE_COLUMN else dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
        skipinitialspace=dialect.spaced,
        strict=strict,
    )
    try:
        for cells in parser:
            if size > limits.MAX_CELL_BYTES:
                _check_cell_sizes(start, cells)
            yield start, size, cells
            start, size = first_line + parser.line_num, 0
    except csv.Error as error:
        raise _explained(error, start) from error
    except UnicodeError as error:
        raise InvalidInput(
            f"Line {start} is not {text.encoding} text. "
            "Choose another encoding, or save the file as UTF-8."
        ) from error


def is_empty(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def used_width(cells: list[str]) -> int:
    """Count the cells up to the last one that holds something."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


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
