"""Finds the separator and the header from the first records of a file."""

import io
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

from app.domain.columns import ReadOptions
from app.domain.errors import InvalidInput
from app.tables.numbers import is_number
from app.tables.records import ONE_COLUMN, Dialect, Record, is_empty, read_records
from app.tables.source import unreadable_format

_SEPARATORS = "\t;,|"
_HEAD_RECORDS = 300
_HEAD_BYTES = 4 * 1024**2
_MOST_TITLE_ROWS = 30
_MOST_LINES_ABOVE = 100_000
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*\s*', re.IGNORECASE)
_JSON = re.compile(r'\s*(\[\s*)?\{\s*"[^"]*"\s*:')
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table)[\s>]", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """One way to read the start of a file."""

    dialect: Dialect
    titles: list[Record]
    header_line: int
    header: list[str]
    rows: list[list[str]]


def find_layout(text: io.TextIOWrapper, options: ReadOptions) -> Layout:
    declared = _declared_separator(text)
    first_line = options.header_line or (2 if declared else 1)
    given = options.separator or declared
    if given in ('"', "\r"):
        raise InvalidInput(f"{given!r} cannot separate cells. Try a comma, a semicolon or a tab.")

    if first_line > _MOST_LINES_ABOVE:
        raise InvalidInput(f"The header must be within the first {_MOST_LINES_ABOVE:,} lines.")

    def layout(separator: str) -> Layout:
        head = _head(text, _dialect(text, separator, first_line), first_line)
        at = 0 if options.header_line else _header_index(head, separator)
        line, _, header = head[at]
        rows = [cells for _, _, cells in head[at + 1 :]]
        return Layout(_dialect(text, separator, line), head[:at], line, header, rows)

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
    return max(sound or tables, key=_fit) if tables else layout(ONE_COLUMN)


def used_width(cells: list[str]) -> int:
    """Count the cells up to the last one that holds something."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _declared_separator(text: io.TextIOWrapper) -> str | None:
    try:
        text.seek(0)
        start = text.read(1000).lstrip("\ufeff")
    except UnicodeError:
        return None  # Reading the records reports it.
    if _JSON.match(start):
        raise unreadable_format("JSON or JSON Lines")
    if _MARKUP.match(start):
        raise unreadable_format("an HTML or XML document")
    declared = _SEPARATOR_LINE.fullmatch(re.split(r"[\r\n]", start)[0])
    return declared[1] if declared else None


def _head(
    text: io.TextIOWrapper, dialect: Dialect, first_line: int, *, strict: bool = False
) -> list[Record]:
    head, total = [], 0
    records = read_records(text, dialect, first_line=first_line, strict=strict)
    for record in islice(records, _MOST_LINES_ABOVE):
        if not is_empty(record[2]):
            head.append(record)
        total += record[1]
        if len(head) == _HEAD_RECORDS or total > _HEAD_BYTES + (head[0][1] if head else 0):
            break
    if not head:
        where = f" from line {first_line} on" if first_line > 1 else ""
        raise InvalidInput(f"The file is empty{where}. It needs a header and at least one row.")
    return head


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


def _header_index(head: list[Record], separator: str) -> int:
    if separator == ONE_COLUMN:
        return _list_header_index(head)
    counts = Counter(len(cells) for _, _, cells in reversed(head) if len(cells) > 1)
    usual = counts.most_common(1)[0][0] if counts else 1
    width = max(used_width(cells) for _, _, cells in head if len(cells) == usual)
    for index in range(min(len(head) - 1, _MOST_TITLE_ROWS)):
        if not _is_title(head[index:], width):
            return index
    return 0


def _is_title(head: list[Record], width: int) -> bool:
    """Whether the first record stands above a table that is `width` cells wide."""
    cells, following = head[0][2], head[1][2]
    if used_width(cells) >= width:
        return cells[0].startswith("# ") and _names_numbers(head[1:])
    table = next((at for at, record in enumerate(head) if len(record[2]) >= width), 0)
    if table and _gap_between(head[table - 1], head[table]) and not _is_row(head[table:]):
        return True
    if len(cells) == used_width(following) and _is_row(head[1:]):
        return False  # A header whose last names are blank.
    return 2 * sum(bool(cell.strip()) for cell in cells) <= width


def _is_row(head: list[Record]) -> bool:
    """Whether the first record has a cell that comes again below it, or a decimal number."""
    cells = head[0][2]
    pairs = (pair for _, _, below in head[1:] for pair in zip(cells, below, strict=False))
    repeats = {cell for cell, other in pairs if cell == other and cell.strip()}
    if any(cells == below for _, _, below in head[1:]) and not any(map(is_number, cells)):
        return False  # The header comes again in files that were joined.
    return bool(repeats) or any(is_number(cell) and not cell.strip().isdigit() for cell in cells)


def _gap_between(upper: Record, lower: Record) -> bool:
    breaks = len(re.findall(r"\r\n?|\n", " ".join(upper[2])))
    return lower[0] > upper[0] + breaks + 1


def _names_numbers(head: list[Record]) -> bool:
    """Whether the first record is all words and the next holds a number."""
    numeric = [any(map(is_number, cells)) for _, _, cells in head[:2]]
    return numeric == [False, True]


def _list_header_index(head: list[Record]) -> int:
    """In one column, a title shows only as a phrase, then a gap, then a single word."""
    for index in range(1, min(len(head) - 1, 4)):
        if _gap_between(head[index - 1], head[index]):
            titled = " " in head[0][2][0].strip() and head[index][2][0].strip().isidentifier()
            return index if titled else 0
    return 0


def _is_table(layout: Layout) -> bool:
    """Whether the separator parts columns, rather than standing in the text of a single one."""
    if len(layout.header) < 2:
        return False
    if not layout.titles:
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
