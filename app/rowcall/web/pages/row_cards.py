"""A row as the pages show it."""

from dataclasses import dataclass

import numpy as np

from rowcall.domain.columns import Column, ColumnKind
from rowcall.services.access import Access
from rowcall.services.stores.columns import all_columns
from rowcall.tables.numbers import parse_number

_LONG_TEXT = 60
_GIST = 80


@dataclass(frozen=True)
class Cell:
    column: Column
    text: str

    @property
    def is_wide(self) -> bool:
        """By kind as well as by length, so that a column keeps its place from row to row."""
        return self.column.kind == ColumnKind.TEXT or len(self.text) > _LONG_TEXT

    @property
    def percentile(self) -> int | None:
        """Where a number lies in its column. Equal values share the lowest of their places."""
        steps = self.column.quantiles
        value = parse_number(self.text, self.column.decimal_comma) if steps else None
        if value is None or steps[0] == steps[-1]:
            return None
        places = np.linspace(0, 100, len(steps))
        return round(
            places[steps.index(value)] if value in steps else np.interp(value, steps, places)
        )


@dataclass(frozen=True)
class RowCard:
    row: int
    cells: list[Cell]

    @property
    def gist(self) -> str:
        """Enough to recognise the row in a list, its text first."""
        ordered = sorted(self.cells, key=lambda cell: cell.column.kind != ColumnKind.TEXT)
        text = " · ".join(cell.text[: _GIST + 1] for cell in ordered if cell.text.strip())
        return text if len(text) <= _GIST else text[:_GIST] + "…"


def cards_of(
    access: Access, rows: dict[int, dict[str, str]], most_columns: int | None = None
) -> list[RowCard]:
    """Pinned columns first, and without the file's labels or what the rows came without."""
    if not rows:
        return []
    present = next(iter(rows.values())).keys() - {access.project.label_column}
    shown = [each for each in all_columns(access.project) if each.name in present]
    shown.sort(key=lambda column: not column.pinned)
    return [
        RowCard(row, [Cell(column, texts[column.name]) for column in shown[:most_columns]])
        for row, texts in rows.items()
    ]
