"""Batches of cells to the bytes of an export, streamed."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

import pyarrow as pa
import pyarrow.compute as pc

from app.tables.numbers import spell_numbers


class ExportFormat(StrEnum):
    CSV = "csv"


MEDIA_TYPES = {ExportFormat.CSV: "text/csv; charset=utf-8"}

# A lone sign is a common way to write "none", and no spreadsheet runs it.
_FORMULA = r"^(?:[\t\r]|\s*(?:[=@]|[+-]\s*\S))"
_FORMULA_MARKS = "=+-@\t\r"
# Semicolons and tabs too: a spreadsheet that splits on them would start a new, unguarded cell.
_QUOTED_MARKS = ',"\r\n;\t|'


def write_table(
    format: ExportFormat,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    *,
    raw: bool = False,
) -> Iterator[bytes]:
    """Unless `raw`, text that a spreadsheet would run as a formula gets a leading apostrophe."""
    return _WRITERS[format](schema, batches, raw)


def _write_csv(schema: pa.Schema, batches: Iterable[pa.RecordBatch], raw: bool) -> Iterator[bytes]:
    yield _lines([pa.array([name]) for name in schema.names], raw)
    for batch in batches:
        if batch.num_rows:
            yield _lines(batch.columns, raw)


_WRITERS = {ExportFormat.CSV: _write_csv}


def _lines(columns: list[pa.Array], raw: bool) -> bytes:
    lines = pc.binary_join_element_wise(*(_cells(column, raw) for column in columns), ",")
    return _bytes(pc.binary_join_element_wise(lines, "\r\n", ""))


def _cells(column: pa.Array, raw: bool) -> pa.Array:
    cells = column.cast(pa.string()).fill_null("")
    # Most columns hold none of the marks, and one scan of their bytes shows it.
    content = _bytes(cells)
    if not raw and _holds_any(content, _FORMULA_MARKS):
        cells = _guarded(cells)
    if _holds_any(content, _QUOTED_MARKS):
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
        cells = pc.if_else(pc.match_substring_regex(cells, f"[{_QUOTED_MARKS}]"), quoted, cells)
    return cells


def _guarded(cells: pa.Array) -> pa.Array:
    risky = pc.match_substring_regex(cells, _FORMULA)
    if not risky.true_count:
        return cells
    suspects = cells.filter(risky)
    trimmed = pc.utf8_trim(suspects, " ")
    number = pc.or_(spell_numbers(trimmed, False), spell_numbers(trimmed, True))
    guarded = pc.if_else(number, suspects, pc.binary_join_element_wise("'", suspects, ""))
    return pc.replace_with_mask(cells, risky, guarded)


def _holds_any(content: bytes, marks: str) -> bool:
    return any(mark in content for mark in marks.encode())


def _bytes(cells: pa.Array) -> bytes:
    """All cells end to end."""
    together = pa.ListArray.from_arrays([0, len(cells)], cells)
    return bytes(pc.binary_join(together, "")[0].as_buffer())
