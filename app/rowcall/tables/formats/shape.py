"""Gives every column a name and every row the same cells, or says why it cannot."""

from functools import cached_property

from rowcall.domain.errors import InvalidInput
from rowcall.tables.formats.base import check_columns, unique_names
from rowcall.tables.formats.layout import Layout
from rowcall.tables.formats.records import used_width
from rowcall.tables.numbers import could_be_number, is_number


class Shape:
    def __init__(self, layout: Layout) -> None:
        self._rows = layout.rows
        # Stray separators at either end of the lines make columns with no name and no cells.
        lines = [layout.header, *(row[: len(layout.header)] for row in layout.rows)]
        self.end = max(map(used_width, lines))
        check_columns(self.end)
        self.start = next(
            index
            for index in range(self.end)
            if any(cell.strip() for line in lines for cell in line[index : index + 1])
        )
        self.columns, self.notes = unique_names(layout.header[self.start : self.end])
        numbers = all(map(is_number, self.columns[:-1] or self.columns))
        if numbers or self._is_like_the_rows(layout.header):
            self.notes.append(
                f"Line {layout.header_line} {'holds numbers' if numbers else 'looks like a row'}, "
                "but was read as the column names. If it is a row, add a header above it."
            )
        if self._starts_with_units():
            self.notes.append(
                "The first row looks like a second header "
                "or a row of units. It was kept as a row; remove it if it is not one."
            )

    def fit(self, line: int, cells: list[str]) -> list[str]:
        """Drop stray separators, and fill in blank cells that were left off the end."""
        if used_width(cells) > self.end or any(cell.strip() for cell in cells[: self.start]):
            raise InvalidInput(
                f"Line {line} has {len(cells)} cells, but the header names {len(self.columns)}. "
                "Put quotes around a cell that holds the separator, or name the extra column."
            )
        if len(cells) < self.end and not self._only_lacks_its_end(cells):
            raise InvalidInput(
                f"Line {line} has only {len(cells)} of {self.end} cells. Add the missing "
                "separators, put quotes around a cell that holds a line break, or remove the line."
            )
        return (cells + [""] * (self.end - len(cells)))[self.start : self.end]

    def _is_like_the_rows(self, header: list[str]) -> bool:
        """One name proves nothing: a column "urgent" may hold "urgent" or a blank."""
        if header in self._rows:  # Files were joined.
            return False
        values = sum(
            (cell in seen and bool(cell.strip()))
            or (is_number(cell) and not cell.strip().isdigit())
            for cell, seen in zip(header, self._seen, strict=False)
        )
        return 2 * values >= len(self.columns)

    def _starts_with_units(self) -> bool:
        if len(self._rows) < 5 or any(map(is_number, self._rows[0])):
            return False
        if all(map(could_be_number, self._rows[0])):
            return True  # Nothing but dashes and blanks.
        columns = zip(*self._rows[:5], strict=False)
        return any(not could_be_number(top) and all(map(is_number, rest)) for top, *rest in columns)

    def _only_lacks_its_end(self, cells: list[str]) -> bool:
        """A cell lost in the middle shifts the rest into columns where they do not belong."""
        if any(self._always_filled[len(cells) : -1]):
            return False
        last = len(cells) - 1
        if cells[last].strip() and cells[last] in self._seen[-1] - self._seen[last]:
            return False
        return all(could_be_number(cells[index]) for index in self._numeric if index <= last)

    @cached_property
    def _seen(self) -> list[set[str]]:
        whole = [row for row in self._rows if len(row) >= self.end]
        return [{row[index] for row in whole} for index in range(self.end)]

    @cached_property
    def _always_filled(self) -> list[bool]:
        """Columns that hardly any row leaves blank or off."""
        filled = [
            sum(index < len(row) and bool(row[index].strip()) for row in self._rows)
            for index in range(self.end)
        ]
        return [count > 0 and count >= len(self._rows) - 1 for count in filled]

    @cached_property
    def _numeric(self) -> list[int]:
        return [
            index
            for index, seen in enumerate(self._seen)
            if any(map(is_number, seen)) and all(map(could_be_number, seen))
        ]
