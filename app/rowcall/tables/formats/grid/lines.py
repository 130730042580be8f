"""Lines that have been parted into cells."""

from typing import NamedTuple

# The line that a record starts on, its size in bytes, and its cells.
Record = tuple[int, int, list[str]]


class Line(NamedTuple):
    """A record that holds something."""

    number: int
    size: int
    cells: list[str]
    follows_gap: bool


def is_empty(cells: list[str]) -> bool:
    return not "".join(cells).strip()


def filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def used_width(cells: list[str]) -> int:
    """Count the cells up to the last one that holds something."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width
