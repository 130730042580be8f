"""Where a table starts: at the longest regular block of lines, with or without a header."""

from itertools import compress, islice, pairwise

from rowcall.tables.formats.grid.cell_types import holds_values, is_note
from rowcall.tables.formats.grid.lines import Line, filled, used_width
from rowcall.tables.formats.grid.pattern import Pattern
from rowcall.tables.formats.grid.remarks import is_remark

_FEW_TITLES = 3


def block_start(lines: list[Line], pattern: Pattern) -> int:
    if pattern.width == 1:
        return _list_start(lines)
    is_full = [_is_full(line.cells, pattern) for line in lines]
    starts: list[int] = []
    for at in compress(range(len(lines)), is_full):
        if not starts:
            starts += [] if _is_summary(lines[at : at + 2], pattern) else [at]
            continue
        above, cells = lines[starts[-1] : at], lines[at].cells
        is_early = len(above) <= _FEW_TITLES and holds_values(above[0].cells)
        if lines[at].follows_gap or not is_full[at - 1] or (is_early and pattern.is_header(cells)):
            starts += [at] if _opens_block(above, cells, pattern) else []
    sizes = [filled(line.cells) * full for line, full in zip(lines, is_full, strict=True)]
    blocks = pairwise([*starts, len(lines)])
    start = top = max(blocks, key=lambda block: sum(sizes[slice(*block)]), default=[0])[0]
    # Rows can be as blank as titles, so only a header parts the two.
    while top and not lines[top].follows_gap and _could_be_row(lines[top - 1].cells, pattern):
        top -= 1
    cells = lines[start].cells
    is_sure = start - top < _FEW_TITLES or pattern.name_votes(cells) > 0
    return start if is_sure and pattern.is_header(cells) else top


def header_index(lines: list[Line], start: int, pattern: Pattern) -> int | None:
    """Of the lines around a block's start that could be its header, the one with most names."""
    first = lines[start]
    if not pattern.is_header(first.cells):
        return None
    found = [start]
    # A survey's first header leaves names blank, and a header of groups stands over the real one.
    above = lines[start - 1].cells if start and not first.follows_gap else []
    if len(above) == pattern.width and is_remark(first.cells, pattern):
        found.insert(0, start if holds_values(above) else start - 1)
    if lines[start + 1 :] and pattern.name_votes(lines[start + 1].cells) > 1:
        found.append(start + 1)
    return max(found, key=lambda at: _name_counts(lines[at].cells, pattern))


def _is_full(cells: list[str], pattern: Pattern) -> bool:
    return 2 * filled(cells) > max(len(pattern.required), min(pattern.used_width, 2))


def _could_be_row(cells: list[str], pattern: Pattern) -> bool:
    return len(cells) == pattern.width and not is_remark(cells, pattern)


def _is_summary(lines: list[Line], pattern: Pattern) -> bool:
    """Whether the first line, say an account and its balance, is neither names nor a row."""
    cells = lines[0].cells
    is_other_width = not used_width(cells) <= pattern.used_width <= len(cells)
    breaks = is_other_width + lines[-1].follows_gap + (not pattern.fits(cells))
    return breaks >= 2 and holds_values(cells)


def _opens_block(above: list[Line], cells: list[str], pattern: Pattern) -> bool:
    """Whether a table begins with these cells, rather than going on from the lines above."""
    kin = list(islice((each.cells for each in above if _is_row_or_names(each.cells, pattern)), 5))
    if not kin:
        return True
    # Cutting off what may be rows takes more than one word in a column of numbers.
    needed = 0 if all(filled(each) < filled(cells) for each in kin) else min(len(above), 2)
    if len(kin) > _FEW_TITLES and len(kin[0]) == len(cells):
        needed = max(needed, pattern.name_votes(kin[0]))
    return pattern.name_votes(cells) >= needed and cells != kin[0] and not holds_values(cells)


def _is_row_or_names(cells: list[str], pattern: Pattern) -> bool:
    is_wide = len(cells) >= pattern.used_width < 2 * used_width(cells)
    return is_wide and (pattern.fits(cells) or not (is_note(cells[0]) or holds_values(cells)))


def _name_counts(cells: list[str], pattern: Pattern) -> tuple[int, int]:
    names = [bool(cell.strip()) and not cell.rstrip().endswith(":") for cell in cells]
    return sum(names[at] for at in pattern.required if at < len(names)), sum(names)


def _list_start(lines: list[Line]) -> int:
    """In one column, a title shows only as a phrase, then a gap, then a single word."""
    for at, line in enumerate(lines[:-1][: _FEW_TITLES + 1]):
        if at and line.follows_gap:
            is_titled = " " in lines[0].cells[0].strip() and line.cells[0].strip().isidentifier()
            return at if is_titled else 0
    return 0
