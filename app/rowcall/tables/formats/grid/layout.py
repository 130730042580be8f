"""Which lines at the start of a file are its header, its rows, and neither."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput
from rowcall.tables.formats.base import are_unnamed, column_name
from rowcall.tables.formats.grid.header import block_start, header_index
from rowcall.tables.formats.grid.lines import Line, Record, is_empty
from rowcall.tables.formats.grid.pattern import Pattern, usual_pattern
from rowcall.tables.formats.grid.remarks import extra_header_count, footer_length

_HEAD_RECORDS = 300
_HEAD_BYTES = 4 * 1024**2
_MOST_LINES_ABOVE = 100_000


@dataclass(frozen=True)
class Layout:
    """One way to read the start of a file."""

    header: Line | None
    rows: list[Line]
    skipped: list[Line]
    """Above the header, or between it and the first row."""
    pattern: Pattern
    empty_lines_are_spacing: bool

    @property
    def header_line(self) -> int:
        return self.header.number if self.header else 0

    @property
    def first_line(self) -> int:
        return self.header_line or self.rows[0].number


def first_line_of(options: ReadOptions, default: int = 1) -> int:
    if (line := options.header_line or default) > _MOST_LINES_ABOVE:
        raise InvalidInput(f"The header must be within the first {_MOST_LINES_ABOVE:,} lines.")
    return line


def head_of(records: Iterable[Record]) -> Iterator[Record]:
    """As many records as a layout is judged by."""
    count = total = 0
    for record in islice(records, _MOST_LINES_ABOVE):
        yield record
        total += record[1] if count else 0
        count += not is_empty(record[2])
        if count == _HEAD_RECORDS or total > _HEAD_BYTES:
            return


def layout_of(records: Iterable[Record], options: ReadOptions, first_line: int) -> Layout:
    head = list(head_of(records))
    empty = {number: cells for number, _, cells in head if is_empty(cells)}
    lines = [Line(*each, each[0] - 1 in empty) for each in head if each[0] not in empty]
    if not lines:
        where = f" from line {first_line} on" if first_line > 1 else ""
        raise InvalidInput(f"The file is empty{where}. It needs at least one row.")
    if is_double_spaced := sum(line.follows_gap for line in lines) >= max(2, len(lines) - 2):
        lines = [line._replace(follows_gap=False) for line in lines]

    pattern = usual_pattern([line.cells for line in lines])
    at, first_row = _header_and_first_row(lines, pattern, options)
    header, rows = None if at is None else lines[at], lines[first_row:]
    if not options.every_line:
        if header and rows:
            pattern = usual_pattern([row.cells for row in rows])
            first_row += extra_header_count(rows, pattern)
            rows = lines[first_row:]
        del rows[len(rows) - footer_length(rows[1:], pattern) :]
    skipped = [line for line in lines[:first_row] if line is not header]
    cells = [row.cells for row in rows]
    is_spacing = is_double_spaced or ([""] in empty.values() and [] in empty.values())
    return Layout(header, rows, skipped, Pattern(cells, _width(header, rows, pattern)), is_spacing)


def has_names(line: Line | None, names: frozenset[str]) -> bool:
    return bool(line and names and names <= set(map(column_name, line.cells)))


def _header_and_first_row(
    lines: list[Line], pattern: Pattern, options: ReadOptions
) -> tuple[int | None, int]:
    if options.header_line:
        return 0, 1
    start = block_start(lines, pattern)
    if options.header_line == 0:
        return None, start
    at, names = header_index(lines, start, pattern), options.expected_names
    nearest = range(start if at is None else at, -1, -1)
    at = next((each for each in nearest if has_names(lines[each], names)), at)
    if at is None or (names and are_unnamed(names) and _is_doubtful(lines[at], pattern)):
        return None, start
    return at, at + 1


def _is_doubtful(header: Line, pattern: Pattern) -> bool:
    return pattern.name_votes(header.cells) < 1 and not are_unnamed(header.cells)


def _width(header: Line | None, rows: list[Line], pattern: Pattern) -> int:
    """That of a whole row. Most rows may leave off their last cells."""
    widths = {len(row.cells) for row in rows}
    named = len(header.cells) if header else 0
    return named if named in widths and named > pattern.width else pattern.width
