"""A row as the Label screen shows it."""

from dataclasses import dataclass

import numpy as np

from app.domain.columns import Column, ColumnKind
from app.tables.numbers import parse_number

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
        return " · ".join(cell.text[:_GIST] for cell in ordered if cell.text.strip())[:_GIST]


def row_cards(
    rows: dict[int, dict[str, str]], columns: list[Column], label_column: str | None
) -> list[RowCard]:
    shown = [column for column in columns if column.name != label_column]
    return [
        RowCard(row, [Cell(column, texts[column.name]) for column in shown])
        for row, texts in rows.items()
    ]
