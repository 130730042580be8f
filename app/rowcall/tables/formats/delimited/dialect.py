"""Finds the separator and the quoting that give a file's longest regular block."""

import io
import re
from contextlib import suppress

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput
from rowcall.tables.formats.delimited import quoting
from rowcall.tables.formats.delimited.records import ONE_COLUMN, Dialect, read_records
from rowcall.tables.formats.grid.cell_types import CellType, cell_type, word_count
from rowcall.tables.formats.grid.layout import Layout, first_line_of, has_names, head_of, layout_of
from rowcall.tables.formats.grid.lines import Line, used_width

_SEPARATORS = "\t;,|"
_ESCAPINGS = (quoting.standard, quoting.padded, quoting.backslashed)
_SEPARATOR_LINE = re.compile(r'\ufeff*"?sep=(.)"?[,;\t ]*([\r\n]|$)', re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"]|"")*"')
# What is left in cells that were parted at the wrong mark.
_UNPARTED = re.compile(r'[\t|]|[;,](?! )|^"|"$')


def find_dialect(text: io.TextIOWrapper, options: ReadOptions) -> tuple[Dialect, Layout]:
    start = ""
    with suppress(UnicodeError):  # Reading the records reports it.
        text.seek(0)
        start = text.read(2 * limits.MAX_CELL_BYTES)
    declared = (found := _SEPARATOR_LINE.match(start)) and found[1]
    first_line = first_line_of(options, 2 if declared else 1)
    given = options.separator or declared
    if given in ('"', "\r", "\\"):
        raise InvalidInput(f"{given!r} cannot separate cells. Try a comma, a semicolon or a tab.")

    def read(separator: str) -> tuple[Dialect, Layout]:
        dialect = _with_quoting(text, separator, first_line)
        # A quote that is left open in a title must not hide the table.
        lenient = Dialect(separator, (*dialect.quotings, quoting.unquoted))
        records = read_records(text, lenient, first_line=first_line)
        return dialect, layout_of(records, options, first_line)

    if given:
        return read(given)
    names = options.expected_names
    readings, faults = [], []
    for separator in [*filter(start.__contains__, _SEPARATORS), *ONE_COLUMN * (len(names) == 1)]:
        try:
            readings.append(read(separator))
        except InvalidInput as fault:  # Under the wrong separator, a wide row is one huge cell.
            faults.append(fault)
    tables = [
        (dialect, layout)
        for dialect, layout in readings
        if has_names(layout.header, names)
        and (dialect.separator == ONE_COLUMN) == (len(_lines(layout)[0].cells) == 1)
    ] or [(dialect, layout) for dialect, layout in readings if _is_table(layout, dialect.separator)]
    if not tables:
        if faults:
            raise faults[0]
        return read(ONE_COLUMN)
    longest = max(_regular_bytes(layout) for _, layout in tables)
    near = [each for each in tables if _regular_bytes(each[1]) >= 0.7 * longest]
    return max(near, key=lambda each: _tidiness(each[1]))


def _with_quoting(text: io.TextIOWrapper, separator: str, first_line: int) -> Dialect:
    def head(how: quoting.Quoting) -> list[list[str]]:
        records = read_records(text, Dialect(separator, (how,)), first_line=first_line)
        return [cells for _, _, cells in head_of(records)]

    left_over = {}
    for how in _ESCAPINGS:
        with suppress(InvalidInput):
            cells = [cell for row in head(how) for cell in row if '"' in cell]
            left_over[how] = sum(cell.lstrip().startswith('"') for cell in cells)
        if left_over.get(how) == 0:
            break
    order = [*sorted(left_over, key=left_over.__getitem__), *_ESCAPINGS]
    if separator in ("\t", "|", ONE_COLUMN):  # Often written with no quoting at all.
        rows = [row for row in head(quoting.unquoted) if row]
        closed = [bool(_QUOTED.fullmatch(c)) for row in rows for c in row if c.startswith('"')]
        if 2 * sum(closed) <= len(closed):
            is_regular = len(set(map(len, rows[len(rows) // 3 :]))) == 1
            order.insert(0 if is_regular and not left_over else len(order), quoting.unquoted)
    return Dialect(separator, tuple(dict.fromkeys([*order, quoting.unescaped])))


def _is_table(layout: Layout, separator: str) -> bool:
    """Whether the separator parts columns, rather than standing in the text of a single one."""
    lines, pattern = _lines(layout), layout.pattern
    first = lines[0].cells
    if len(first) < 2:
        return False
    later = [cell for line in lines[:20] for cell in line.cells[1:] if cell]
    is_prose = separator != "\t" and sum(c.startswith(" ") for c in later) > 0.7 * len(later)
    votes = pattern.name_votes(first)
    regular = sum(len(row.cells) == pattern.width > 1 for row in layout.rows)
    above = [line for line in layout.skipped if line.number < layout.first_line]
    are_short = all(word_count(cell) < 4 for cell in first)
    if not above and layout.header and (votes > 0 or (are_short and not is_prose)):
        return True  # What does not fit this header is a fault.
    if votes <= 0 and len(above) == 1 and not lines[0].follows_gap:
        name = above[0].cells
        could_be_text = is_prose or (separator == "," and len(first) == 2)
        if len(name) == 1 and could_be_text and word_count(name[0]) < 3:
            return False  # The name of one column: of "Lee, Jo", or of "1,5".
    if votes > 1:
        return True
    if regular <= 0.6 * len(layout.rows):
        return False
    if is_prose and not pattern.has_values:
        has_names_or_labels = votes < 0 or are_short
        return has_names_or_labels and regular > 0.9 * len(layout.rows) and not above
    return regular > len(above) or (not is_prose and (pattern.has_values or lines[0].follows_gap))


def _lines(layout: Layout) -> list[Line]:
    return [layout.header, *layout.rows] if layout.header else layout.rows


def _regular_bytes(layout: Layout) -> int:
    lines = _lines(layout)
    width = max(len(lines[0].cells), layout.pattern.width)
    return sum(line.size for line in lines if line.cells[1:] and used_width(line.cells) <= width)


def _tidiness(layout: Layout) -> tuple[bool, float, int]:
    """Between blocks about as long: sure names, then cells with no other separator in them."""

    def tidy(cells: list[str]) -> float:
        marked = (cell_type(cell) for cell in cells if _UNPARTED.search(cell.strip()))
        return 1 - sum(each not in (CellType.NUMBER, CellType.DATE) for each in marked) / len(cells)

    lines = _lines(layout)[:20]
    names = layout.header.cells if layout.header else []
    is_named = bool(names) and tidy(names) == 1 and layout.pattern.name_votes(names) > 0
    return is_named, sum(tidy(line.cells) for line in lines) / len(lines), layout.pattern.width
