"""What to tell an owner about columns before a model learns from them."""

import re
from collections import Counter, defaultdict
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowcall.domain.columns import Column, ColumnKind
from rowcall.domain.errors import listed
from rowcall.tables.dates import date_formats, example_date, parses
from rowcall.tables.kinds import filled_cells, spread_rows
from rowcall.tables.numbers import parse_number, parse_numbers

_MOST_LABELS = 2_000
# So many rows outside the commonest class must be foretold, or it could be chance.
_LEAST_EVIDENCE = 10
_STRAY_SHARE = 0.2
_ACCENT = re.compile(r"[^\x00-\x7f\s]")
_ACCENT_CELLS = 5


def column_warnings(
    table: pa.Table, columns: list[Column], label_column: str | None
) -> dict[str, str]:
    """By column: it looks like a key, or it gives the label away."""
    others = [column for column in columns if column.name != label_column]
    warnings = {
        column.name: "This looks like a key: it names rows and says nothing about them, "
        "so the model leaves it out."
        for column in others
        if column.kind is ColumnKind.KEY
    }
    if label_column not in table.column_names:
        return warnings
    rows = np.flatnonzero(pc.not_equal(pc.utf8_trim_whitespace(table[label_column]), ""))
    is_sampled = np.zeros(len(table), dtype=bool)  # To take rows, Arrow would copy the table.
    is_sampled[rows[:: len(rows) // _MOST_LABELS + 1]] = True
    labeled = table.filter(is_sampled)
    labels = _folded(labeled[label_column])
    for column in others:
        if column.name not in warnings and _gives_away(_folded(labeled[column.name]), labels):
            warnings[column.name] = (
                "This column gives the label away: rows with the same value have the same label. "
                "Leave it out if it is only known once a row has been labeled."
            )
    return warnings


def cells_with_accents(table: pa.Table) -> list[str]:
    """Short pieces that show a wrong encoding, each with a character that the others lack."""
    pieces: list[str] = []
    shown: set[str] = set()
    for column in table.columns:
        found = (chunk.filter(pc.invert(pc.string_is_ascii(chunk))) for chunk in column.chunks)
        for some in islice(filter(len, found), 4):
            for cell in some[:100].to_pylist():
                new = (each for each in _ACCENT.finditer(cell, 0, 10_000) if each[0] not in shown)
                if accent := next(new, None):
                    pieces.append(cell[max(accent.start() - 20, 0) : accent.end() + 20].strip())
                    shown.update(pieces[-1])
                    if len(pieces) == _ACCENT_CELLS:
                        return pieces
    return pieces


def _folded(cells: pa.ChunkedArray) -> list[str]:
    return list(pc.utf8_lower(pc.utf8_trim_whitespace(cells)).to_pylist())


def _gives_away(cells: list[str], labels: list[str]) -> bool:
    """Whether other rows with the same value foretell nearly every label."""
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for cell, label in zip(cells, labels, strict=True):
        groups[cell][label] += 1
    # Rows that come twice agree on the label whatever the column, so values must be few.
    if not labels or len(groups) > len(labels) / 4:
        return False
    agreeing = [max(counts.values()) for counts in groups.values()]
    missed = len(labels) - sum(count for count in agreeing if count > 1)
    missed_by_guessing = len(labels) - max(Counter(labels).values())
    return missed_by_guessing >= _LEAST_EVIDENCE and missed <= 0.02 * missed_by_guessing


def spelling_conflict(table: pa.Table, columns: list[Column]) -> str | None:
    """Say where new rows spell numbers or dates in a way that the project would misread."""
    spread = spread_rows(table)
    checks = {ColumnKind.NUMBER: _number_conflict, ColumnKind.DATE: _date_conflict}
    for column in columns:
        if column.kind in checks and column.name in table.column_names:
            cells = filled_cells(spread[column.name])
            if len(cells) < 50:  # Sparse: look at all of it.
                cells = filled_cells(table[column.name])[:2000]
            if len(cells) and (conflict := checks[column.kind](cells, column)):
                return conflict
    return None


def _number_conflict(cells: pa.Array, column: Column) -> str | None:
    comma = column.decimal_comma
    ours, theirs = parse_numbers(cells, comma), parse_numbers(cells, not comma)
    lost = cells.filter(pc.and_(ours.is_null(), theirs.is_valid()))
    only_ours = pc.and_(ours.is_valid(), theirs.is_null()).true_count
    # Whole numbers read alike both ways, so only cells with a mark are evidence.
    if len(lost) > _STRAY_SHARE * (len(lost) + only_ours) and _is_habit(len(lost), len(cells)):
        return _number_message(column, lost[0].as_py())
    if len(lost) < only_ours or not column.quantiles:
        return None
    twofold = cells.filter(pc.not_equal(ours, theirs)).to_pylist()
    misread = [cell for cell in twofold if _only_fits_other_mark(cell, column)]
    if len(misread) > len(twofold) / 2 and _is_habit(len(misread), len(cells)):
        return _number_message(column, misread[0])
    return None


def _is_habit(count: int, cells: int) -> bool:
    return count > _STRAY_SHARE * cells or count > max(3, 0.02 * cells)


def _only_fits_other_mark(cell: str, column: Column) -> bool:
    """1.250 reads both ways, a thousand times apart. The column's range shows which was meant."""
    low, high = column.quantiles[0], column.quantiles[-1]
    ours = parse_number(cell, column.decimal_comma) or 0.0
    theirs = parse_number(cell, not column.decimal_comma) or 0.0
    far = abs(ours) > 10 * max(abs(low), abs(high)) or abs(ours) < low / 10
    return far and low <= theirs <= high


def _number_message(column: Column, cell: str) -> str:
    spelling = "a decimal comma (1234,5)" if column.decimal_comma else "a decimal point (1234.5)"
    return _message(column, cell, f"numbers with {spelling}")


def _date_conflict(cells: pa.Array, column: Column) -> str | None:
    if not (format := column.date_format):
        return None
    sample = cells[:: len(cells) // 400 + 1].to_pylist()
    lost = [cell for cell in sample if not parses(cell, format) and any(map(str.isdigit, cell))]
    dated = [cell for cell in lost[:20] if date_formats([cell], day_first=False)]
    if not dated or not _is_habit(len(lost) * len(dated) // len(lost[:20]), len(sample)):
        return None
    return _message(column, dated[0], f"dates like {example_date(format)}")


def _message(column: Column, cell: str, spelling: str) -> str:
    return (
        f"The column {listed([column.name])} holds {listed([cell])}, but this project reads it as "
        f"{spelling}. Write the new rows the same way."
    )
