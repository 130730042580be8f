"""Gives every column a name and every row the same cells, or says why it cannot."""

from rowcall.domain.errors import InvalidInput
from rowcall.tables.formats.base import check_columns, unique_names
from rowcall.tables.formats.grid.cell_types import word_count
from rowcall.tables.formats.grid.layout import Layout
from rowcall.tables.formats.grid.lines import used_width


class Shape:
    def __init__(self, layout: Layout) -> None:
        self._pattern, self._is_named = layout.pattern, bool(layout.header)
        header = layout.header.cells if layout.header else [""] * self._pattern.width
        # Stray separators at either end of the lines make columns with no name and no cells.
        lines = [header, *(row.cells[: len(header)] for row in layout.rows)]
        self.end = max(map(used_width, lines)) if layout.header else len(header)
        check_columns(self.end)
        used = (
            at for at in range(self.end) for line in lines if "".join(line[at : at + 1]).strip()
        )
        self.start = next(used, 0)
        self.columns, self.notes = unique_names(header[self.start : self.end])
        if not layout.header:
            self.notes = [
                f"No line was read as a header, so line {layout.first_line} is the first row "
                "and the columns are named by their place."
            ]
        elif self._pattern.name_votes(header) <= 0 and max(map(word_count, header)) > 1:
            self.notes.append(
                f"Line {layout.header_line} was read as the column names. "
                "If it is a row, say that the file has no header."
            )

    def fit(self, line: int, cells: list[str]) -> list[str]:
        """Drop stray separators, and fill in blank cells that were left off the end."""
        is_too_wide = used_width(cells) > self.end or any(map(str.strip, cells[: self.start]))
        if is_too_wide or (len(cells) > self._pattern.width >= self.end and self._is_pushed(cells)):
            has, mend = "other rows have", ""
            if self._is_named:
                has, mend = "header names", ", or name the extra column"
            raise InvalidInput(
                f"Line {line} has {len(cells)} cells, but the {has} {len(self.columns)}. "
                f"Put quotes around a cell that holds the separator{mend}."
            )
        if len(cells) < self.end and self._is_pulled(cells):
            raise InvalidInput(
                f"Line {line} has only {len(cells)} of {self.end} cells. Add the missing "
                "separators, put quotes around a cell that holds a line break, or remove the line."
            )
        return (cells + [""] * (self.end - len(cells)))[self.start : self.end]

    def _is_pushed(self, cells: list[str]) -> bool:
        """A separator in a cell moves the rest right, and only a blank may fall off the end."""
        last, columns = used_width(cells) - 1, self._pattern.columns
        if last <= self.start:
            return False
        own, left = (columns[at].likeness(cells[last]) for at in (last, last - 1))
        if last in self._pattern.required:
            return not own
        return own <= left if last == self.end - 1 else not own and left > 0

    def _is_pulled(self, cells: list[str]) -> bool:
        """A cell lost in the middle moves the rest left, into columns where they do not belong."""
        if any(len(cells) <= at < self.end - 1 for at in self._pattern.required):
            return True
        columns = self._pattern.columns[len(cells) - 1 : self.end]
        likeness = [column.likeness(cells[-1]) for column in columns if cells[-1].strip()]
        is_moved = 2 in likeness[1:] and likeness[0] < 2
        return is_moved or not self._pattern.fits(cells)
