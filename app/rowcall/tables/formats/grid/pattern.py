"""What a table's rows have in common, and how far another line is from that."""

from collections import Counter
from functools import cached_property

from rowcall.tables.formats.grid import cell_types
from rowcall.tables.formats.grid.cell_types import VALUES, CellType, cell_type, form, word_count
from rowcall.tables.formats.grid.lines import filled, used_width

# Both keep a look at a wide table quick.
_MOST_CELLS = 20_000
_TYPED_ROWS = 40
_QUESTION_ENDS = ("?", ":", "？", "：")
_PUNCTUATION = frozenset(",!?，。！？")


class ColumnPattern:
    """Its votes are up for a cell that looks like its name, and down for one like its values."""

    def __init__(self, cells: list[str]) -> None:
        self._cells = cells
        # Extra header rows may still be among the first.
        self._later = [cell.strip() for cell in cells[len(cells) // 3 :] if cell.strip()]
        types = Counter(map(cell_type, self._later[:_TYPED_ROWS]))
        values, words = sum(types[each] for each in VALUES), types[CellType.WORDS]
        holds_values = words < values and words <= max(1, values / 5)
        self.value_types = VALUES.intersection(types) if holds_values else frozenset()

    def value_vote(self, cell: str) -> int:
        """In a column of numbers, dates or codes. A year may be either a name or an amount."""
        if not self.value_types or cell_type(cell) is CellType.BLANK:
            return 0
        if cell_types.is_year(cell) and not any(map(cell_types.is_year, self._later)):
            return 0
        return -1 if cell_type(cell) in self.value_types else 1

    def recurs(self, cell: str, own: int) -> bool:
        """Besides `own` times. A column "urgent" that holds "urgent" or a blank proves nothing."""
        seen, cell = self._seen, cell.strip()
        if self.value_types or seen.keys() == {cell, ""}:
            return False
        return seen[cell] > own + (len(seen) == 1)

    def word_vote(self, cell: str) -> int:
        """From 2, for a stranger among a few common values, to -3 for one of its full sentences."""
        later, count, words = Counter(self._later), len(self._later), word_count(cell)
        if self._is_category:
            return 0 if self._seen[cell] > 1 else 1 + (count >= 10 and 1 not in later.values())
        if cell.endswith(_QUESTION_ENDS) and not any(each.endswith(cell[-1]) for each in later):
            return 1
        lengths = sorted(map(word_count, self._later))
        shortest, median = lengths[count // 20], lengths[count // 2]
        if words < 3 and _PUNCTUATION.isdisjoint(cell) and not cell.endswith("."):
            if shortest > words + (words > 1 and count < 10):
                return 1
            if words == 1:
                return 0
        if min(words, median) > 4:
            return -3 if cell.endswith(".") or words > 25 else -2
        return -(median > 1)

    def could_hold(self, cell: str) -> bool:
        """Whether these words pass for one more of the column's own."""
        if self.recurs(cell, 1) or not self._later:
            return True
        if self._is_category or cell_types.is_usual_name(cell):
            return False
        return word_count(cell) <= 2 * max(map(word_count, self._later)) + 2

    def holds_notes(self) -> bool:
        return any(map(cell_types.is_note, self._later))

    def spells_alike(self, cell: str) -> bool:
        """Whether one of its values has as many digits, with the same marks."""
        return cell_types.digit_mask(cell) in map(cell_types.digit_mask, self._later)

    def likeness(self, cell: str) -> int:
        """2 if the column holds this text, 1 if it holds one of the same form."""
        return 2 if cell.strip() in self._seen else form(cell) in self._forms

    @cached_property
    def _is_category(self) -> bool:
        return not self._later or max(3, 2 * len(set(self._later))) <= len(self._later)

    @cached_property
    def _seen(self) -> Counter[str]:
        return Counter(map(str.strip, self._cells))

    @cached_property
    def _forms(self) -> set[tuple[CellType, bool, bool]]:
        return set(map(form, self._cells))


class Pattern:
    def __init__(self, rows: list[list[str]], width: int) -> None:
        """Rows of another `width` only tell which cells may be left out."""
        self.width = width
        rows = rows[: max(12, _MOST_CELLS // width)]
        self._rows = [row for row in rows if len(row) == width]
        self.columns = [ColumnPattern([row[at] for row in self._rows]) for at in range(width)]
        self.has_values = any(column.value_types for column in self.columns)
        self.used_width = max(map(used_width, self._rows[len(self._rows) // 3 :]), default=0)
        counts = Counter(at for row in rows for at, cell in enumerate(row[:width]) if cell.strip())
        least = max(2, len(rows) - max(1, len(rows) // 20))
        self.required = sorted(at for at, count in counts.items() if count >= least)
        """The columns that hardly any row leaves blank or off."""

    def fits(self, cells: list[str]) -> bool:
        """Whether no cell is out of place in a column of numbers, dates or codes."""
        return 1 not in self.value_votes(cells)

    def value_votes(self, cells: list[str]) -> list[int]:
        return [column.value_vote(cell) for cell, column in zip(cells, self.columns, strict=False)]

    def name_votes(self, cells: list[str]) -> int:
        """How much more the line looks like names than like a row, on sure grounds."""
        return sum(vote for _, _, vote in self._votes(cells))

    def is_header(self, cells: list[str]) -> bool:
        """In doubt it is. Without numbers or dates to go by, the wording has a say."""
        wording = [] if self.has_values else self._word_votes(cells)
        against = [vote for vote in wording if vote < 0]
        # Names can be phrases, and a survey's are long ones, so those count only alone.
        counts = self.width == 1 or against == [-2] or -3 in against
        return self.name_votes(cells) + sum(vote for vote in wording if vote > 0 or counts) >= 0

    def is_surely_names(self, cells: list[str]) -> bool:
        strangers = sum(vote > 0 for vote in self._word_votes(cells))
        return self.name_votes(cells) + strangers / 2 >= 2

    def _word_votes(self, cells: list[str]) -> list[int]:
        return [column.word_vote(cell) for cell, column, vote in self._votes(cells) if not vote]

    def _votes(self, cells: list[str]) -> list[tuple[str, ColumnPattern, int]]:
        # A header that comes again, in files that were joined, is not a value that recurs.
        own = self._rows.count(cells) if self.width > 1 else 1
        pairs = list(zip(map(str.strip, cells), self.columns, strict=False))
        numbers = [(cell, column) for cell, column in pairs if cell_type(cell) is CellType.NUMBER]
        are_foreign = not any(column.spells_alike(cell) for cell, column in numbers)
        is_series = cell_types.is_series(cells, least=3 if are_foreign else 8)
        votes = []
        for cell, column in pairs:
            if cell and not (is_series and cell_type(cell) is CellType.NUMBER):
                vote = -1 if column.recurs(cell, own) else column.value_vote(cell)
                # A date is no name, so it outweighs a slip in another cell.
                vote *= 1 + (vote < 0 and cell_type(cell) is CellType.DATE)
                votes.append((cell, column, vote or cell_types.is_usual_name(cell)))
        return votes


def usual_pattern(lines: list[list[str]]) -> Pattern:
    """That of the lines that hold the most cells, so that a long preamble does not outvote them."""
    rows = [cells for cells in lines if not cells[0].rstrip().endswith((":", "："))] or lines
    width = _weightiest(Counter(map(len, rows)))
    whole = [(row, filled(row)) for row in rows if len(row) == width]
    # A spreadsheet pads every line to one width, so there only the filled cells tell.
    sizes = sorted(size for _, size in whole)
    usual = _weightiest({size: len(sizes) - sizes.index(size) for size in set(sizes)})
    return Pattern([row for row, size in whole if usual < 3 or size >= 0.7 * usual], width)


def _weightiest(counts: dict[int, int]) -> int:
    """One line proves no pattern, however wide it is, and nor do lines that are not parted."""

    def weight(size: int) -> tuple[float, bool, int]:
        # Preambles are narrow, so width counts for a little more than length.
        return (counts[size] - 1) * (size - 1) ** 1.5, size > 1, counts[size]

    return max(counts, key=weight)
