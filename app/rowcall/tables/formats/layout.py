"""Finds the separator and the header from the first records of a file."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput
from rowcall.tables.formats.header import header_index, lacks_header
from rowcall.tables.formats.records import (
    ONE_COLUMN,
    Dialect,
    Record,
    is_empty,
    read_records,
    used_width,
)
from rowcall.tables.formats.source import unreadable_format
from rowcall.tables.numbers import is_number

_SEPARATORS = "\t;,|"
_COMMAS = Dialect(",")
_HEAD_RECORDS = 300
_HEAD_BYTES = 4 * 1024**2
_MOST_LINES_ABOVE = 100_000
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*\s*', re.IGNORECASE)
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table)[\s>]", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """One way to read the start of a file."""

    titles: list[Record]
    header_line: int
    header: list[str]
    rows: list[list[str]]
    empty_lines_are_spacing: bool = False
    dialect: Dialect = _COMMAS


def find_layout(text: io.TextIOWrapper, options: ReadOptions) -> Layout:
    declared = _declared_separator(text)
    first_line = options.header_line or (2 if declared else 1)
    given = options.separator or declared
    if given in ('"', "\r"):
        raise InvalidInput(f"{given!r} cannot separate cells. Try a comma, a semicolon or a tab.")

    if first_line > _MOST_LINES_ABOVE:
        raise InvalidInput(f"The header must be within the first {_MOST_LINES_ABOVE:,} lines.")

    def layout(separator: str) -> Layout:
        records = read_records(
            text, _dialect(text, separator, first_line), first_line=first_line, strict=False
        )
        found = layout_of(records, options, first_line, one_column=separator == ONE_COLUMN)
        return replace(found, dialect=_dialect(text, separator, found.header_line))

    if given:
        return layout(given)
    layouts, faults = [], []
    for separator in _SEPARATORS:
        try:
            layouts.append(layout(separator))
        except InvalidInput as fault:  # Under the wrong separator, a wide row is one huge cell.
            faults.append(fault)
    tables = [found for found in layouts if _is_table(found)]
    if faults and not tables:
        raise faults[0]
    # A separator that only stands inside quoted cells leaves their quotes misplaced.
    sound = [found for found in tables if _quotes_hold(text, found.dialect, first_line)]
    # One that cuts through quoted line breaks finds more rows, but not all of them whole.
    whole = [found for found in sound if 0 < _fit(found)[0] == len(found.rows)]
    return max(whole or sound or tables, key=_fit) if tables else layout(ONE_COLUMN)


def layout_of(
    records: Iterable[Record], options: ReadOptions, first_line: int, *, one_column: bool
) -> Layout:
    """Find the header among records that are already parted into cells."""
    head, blanks = _start(records, first_line)
    at = 0 if options.header_line else header_index(head, one_column)
    line, _, header = head[at]
    rows = [cells for _, _, cells in head[at + 1 :]]
    unnamed = len(blanks.get(line - 1, [])) == len(header) > 1 and lacks_header(head[at:])
    if unnamed and options.header_line in (None, line - 1):
        return Layout(head[:at], line - 1, [""] * len(header), [header, *rows])
    return Layout(head[:at], line, header, rows, _are_spacing(blanks, head[at + 1 :]))


def _are_spacing(blanks: dict[int, list[str]], rows: list[Record]) -> bool:
    """Whether every row has an empty line above it, or the file spells a blank cell as ""."""
    spaced = sum(line - 1 in blanks for line, _, _ in rows)
    return spaced >= max(2, len(rows) - 1) or ([""] in blanks.values() and [] in blanks.values())


def _declared_separator(text: io.TextIOWrapper) -> str | None:
    try:
        text.seek(0)
        start = text.read(1000).lstrip("\ufeff")
    except UnicodeError:
        return None  # Reading the records reports it.
    if _MARKUP.match(start):
        raise unreadable_format("an HTML or XML document")
    if re.match(r"```\w*[\r\n]", start):
        raise InvalidInput("Line 1 is a code fence (```). Remove it, and the one at the end.")
    declared = _SEPARATOR_LINE.fullmatch(re.split(r"[\r\n]", start)[0])
    return declared[1] if declared else None


def _head(
    text: io.TextIOWrapper, dialect: Dialect, first_line: int, *, strict: bool = False
) -> list[Record]:
    records = read_records(text, dialect, first_line=first_line, strict=strict)
    return _start(records, first_line)[0]


def _start(records: Iterable[Record], first_line: int) -> tuple[list[Record], dict[int, list[str]]]:
    """The first records that hold something, and by line the cells of the others."""
    head, blanks, total = [], {}, 0
    for record in islice(records, _MOST_LINES_ABOVE):
        if is_empty(record[2]):
            blanks[record[0]] = record[2]
        else:
            head.append(record)
        total += record[1]
        if len(head) == _HEAD_RECORDS or total > _HEAD_BYTES + (head[0][1] if head else 0):
            break
    if not head:
        where = f" from line {first_line} on" if first_line > 1 else ""
        raise InvalidInput(f"The file is empty{where}. It needs a header and at least one row.")
    return head, blanks


def _quotes_hold(text: io.TextIOWrapper, dialect: Dialect, first_line: int) -> bool:
    try:
        _head(text, replace(dialect, quoted=True), first_line, strict=True)
    except InvalidInput:
        return False
    return True


def _dialect(text: io.TextIOWrapper, separator: str, first_line: int) -> Dialect:
    usual = Dialect(separator)
    if separator not in ("\t", ONE_COLUMN):
        return replace(usual, spaced=_has_spaced_quotes(_head(text, usual, first_line)))
    if _quotes_hold(text, usual, first_line):
        return usual
    plain = replace(usual, quoted=False)
    return plain if _is_unquoted(_head(text, plain, first_line)) else usual


def _has_spaced_quotes(head: list[Record]) -> bool:
    """In `name, "Smith, Jo"` the quote only counts once the space before it is passed over."""
    later = [cell for _, _, cells in head for cell in cells[1:] if cell]
    spaced = len(head[0][2]) > 1 and all(cell.startswith(" ") for cell in later[-40:])
    return spaced and any(cell.startswith(' "') for cell in later)


def _is_unquoted(head: list[Record]) -> bool:
    """Tab-separated files and plain lists are often written with no quoting at all."""
    closed = [cell.endswith('"') for _, _, cells in head for cell in cells if cell.startswith('"')]
    return len({len(cells) for _, _, cells in head}) == 1 and 2 * sum(closed) <= len(closed)


def _is_table(layout: Layout) -> bool:
    """Whether the separator parts columns, rather than standing in the text of a single one."""
    if len(layout.header) < 2:
        return False
    if not (layout.titles and layout.rows):
        return True
    line, _, title = layout.titles[0]
    if len(title) == 1 and layout.header_line == line + 1:
        prose = all(cell.startswith(" ") for cell in layout.header[1:])
        if len(layout.header) <= 4 and (prose or all(map(is_number, layout.header))):
            return False
        if len(layout.header) == 2 and title[0].isidentifier() and title[0].islower():
            return False
    return _fit(layout)[0] > 0.6 * len(layout.rows) + 0.3 * len(layout.titles)


def _fit(layout: Layout) -> tuple[float, int]:
    width = len(layout.header)
    fitting = sum(
        1 if len(cells) == width else 0.8 * (len(cells) > 1 and used_width(cells) <= width)
        for cells in layout.rows
    )
    return fitting, width
