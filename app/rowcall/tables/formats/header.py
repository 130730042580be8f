"""Tells the header from the title rows above it."""

import re
from collections import Counter

from rowcall.tables.formats.base import column_name
from rowcall.tables.formats.records import Record, used_width
from rowcall.tables.numbers import could_be_number, is_number

_MOST_TITLE_ROWS = 30
_NAME = re.compile(r"[^\W\d][\w ./()%-]{0,40}")
# What titles hold and column names do not: "Exported:", or a date.
_TITLE_MARK = re.compile(r":(\s|$)|\d{1,4}[-/.]\d\d?[-/.]\d{2,4}")


def header_index(head: list[Record], one_column: bool) -> int:
    if one_column:
        return _list_header_index(head)
    if _ends_with_header(head):
        return len(head) - 1
    first = _past_narrow_titles(head)
    later = range(first + 1, min(len(head) - 2, first + 8))
    return next((at for at in later if _follows_wide_titles(head[first:], at - first)), first)


def lacks_header(head: list[Record]) -> bool:
    return _is_row(head) or all(map(is_number, head[0][2]))


def _ends_with_header(head: list[Record]) -> bool:
    """Whether there are titles and column names, but no rows."""
    *titles, last = head
    if not titles or any(used_width(cells) > 1 for _, _, cells in titles) or len(last[2]) < 2:
        return False
    phrase = " " in titles[0][2][0].strip() and len(titles) == 1
    apart = _gap_between(titles[-1], last) or (phrase and len(last[2]) > 2)
    return len(titles) <= 3 and apart and _are_names(last[2])


def _follows_wide_titles(head: list[Record], at: int) -> bool:
    """Whether this record is the header, although those above it are as wide as the table."""
    names, below = head[at][2], [cells for _, _, cells in head[at + 1 :]]
    names = names[: used_width(names)]
    if len(names) < max(used_width(cells) for _, _, cells in head[: at + 2]):
        return False
    marked = all(_TITLE_MARK.search(" ".join(cells)) for _, _, cells in head[:at])
    gap = _gap_between(head[at - 1], head[at])
    if not (gap or marked) or not _are_names(names) or _is_row(head[at:]):
        return False
    if at > 1 and not marked and _names_numbers(head):
        return False  # The table has begun, and this is a second one or a joined file's header.
    columns = list(zip(*below, strict=False))
    numbers = any(any(map(is_number, c)) and all(map(could_be_number, c)) for c in columns)
    same_names = names == head[0][2][: len(names)]
    return not same_names and (numbers or (gap and marked))


def _are_names(cells: list[str]) -> bool:
    names = list(map(column_name, cells))
    worded = all(_NAME.fullmatch(name) and not could_be_number(name) for name in names)
    return worded and len(set(names)) == len(names)


def _past_narrow_titles(head: list[Record]) -> int:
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
