"""Lines at a table's edge that are about it and no part of it: totals, notices, extra headers."""

from itertools import takewhile

from rowcall.tables.formats.grid import cell_types
from rowcall.tables.formats.grid.cell_types import CellType, cell_type
from rowcall.tables.formats.grid.lines import Line, filled, used_width
from rowcall.tables.formats.grid.pattern import Pattern

MOST_FOOTER_LINES = 50
_MOST_EXTRA_HEADERS = 5


def is_remark(cells: list[str], pattern: Pattern, *, is_apart: bool = False) -> bool:
    """Whether the line breaks the pattern in two ways. A row may in one."""
    if pattern.width == 1:
        return False
    votes = pattern.value_votes(cells)
    fillers = " \t" if -1 in votes or not pattern.has_values else " \t-–—"
    missing = [at for at in pattern.required if not "".join(cells[at : at + 1]).strip(fillers)]
    is_whole, is_misplaced = len(cells) == pattern.width and not missing, 1 in votes
    is_total = _is_total(cells, pattern, is_whole)
    is_note = cell_types.is_note(cells[0]) and (is_misplaced or _is_lone_note(cells, pattern))
    if not (is_total or is_note or is_misplaced) and _only_has_blanks(cells, pattern, missing):
        return False
    only_sums = sum(cell_type(cell) is CellType.WORDS for cell in cells) == 1
    is_names = is_misplaced and -1 not in votes and pattern.is_surely_names(cells)
    breaks = [
        is_apart,
        is_misplaced and (is_names or is_total or only_sums or not is_whole),
        is_names,
        len(missing) >= max(2, len(pattern.required) / 2),
        bool(missing) and missing[0] == pattern.required[0],
        bool(missing) and len(cells) < pattern.width - 1,
        is_apart and used_width(cells) > pattern.width,
        is_total or is_note,
        only_sums and (is_total or (votes[0] == 1 and bool(missing))),
    ]
    # One that was cut short is a fault to name, and no footer.
    starts_as_row = votes[0] == -1 and not is_apart
    return sum(breaks) - starts_as_row >= 2


def extra_header_count(lines: list[Line], pattern: Pattern) -> int:
    """Of the first lines: a survey's questions, units, or a heading."""
    for count, line in enumerate(lines[: _MOST_EXTRA_HEADERS + 1]):
        if pattern.name_votes(line.cells) < 0 or not is_remark(line.cells, pattern):
            return count
    return 0


def footer_length(lines: list[Line], pattern: Pattern) -> int:
    """Count the last lines that are all remarks. A gap sets all below it apart."""
    tail = lines[-MOST_FOOTER_LINES - 1 :]
    start = len(tail)
    while start and is_remark(tail[start - 1].cells, pattern, is_apart=True):
        start -= 1
    for first in range(start, len(tail)):
        close = takewhile(lambda line: not line.follows_gap, tail[first:])
        if all(is_remark(line.cells, pattern) for line in close):
            count = len(tail) - first
            return count if count <= MOST_FOOTER_LINES else 0
    return 0


def _is_total(cells: list[str], pattern: Pattern, is_whole: bool) -> bool:
    at, caption = next((at, cell) for at, cell in enumerate(cells) if cell.strip())
    if at < pattern.width and pattern.columns[at].recurs(caption, 1):
        return False
    # "Grand total" is one, and "Total Recall" is a film.
    return cell_types.is_total(caption.split()[-1] if is_whole else caption)


def _is_lone_note(cells: list[str], pattern: Pattern) -> bool:
    stands_out = pattern.has_values or len(cells) < pattern.width - 1
    return filled(cells) == 1 and stands_out and not pattern.columns[0].holds_notes()


def _only_has_blanks(cells: list[str], pattern: Pattern, missing: list[int]) -> bool:
    """Blanks alone make no remark: the rows that are still to be labeled have them."""
    is_in_place = len(cells) == pattern.width or (len(cells) < pattern.width and not cells[0])
    if not is_in_place:
        return False
    pairs = list(zip(map(str.strip, cells), pattern.columns, strict=False))
    fit = [column.could_hold(cell) for cell, column in pairs if cell_type(cell) is CellType.WORDS]
    if fit:
        return 2 * sum(fit) >= len(fit)
    # Sums leave the first cell blank, and outgrow the numbers above them.
    numbers = [(cell, column) for cell, column in pairs if cell_type(cell) is CellType.NUMBER]
    is_usual = all(column.spells_alike(cell) for cell, column in numbers)
    return missing[:1] != pattern.required[:1] or (is_usual and bool(numbers))
