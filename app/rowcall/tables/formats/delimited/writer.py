"""Writes CSV that is safe to open in a spreadsheet."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from rowcall.tables.numbers import number_grammar

# A lone sign is a common way to write "none", and no spreadsheet runs it.
_FORMULA = r"^(?:[\t\r]|\s*(?:[=@]|[+-]\s*\S))"
# Programs rely on which cells get the guard, so this does not follow the currencies that are read.
_CURRENCY = r"(?:(?:US|R|A|C)?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|PLN|kr\.?|zł|Kč)"
_NUMBER = "|".join(number_grammar(comma, _CURRENCY, bookkeeping=False) for comma in (False, True))
_FORMULA_MARKS = "=+-@\t\r"
# Semicolons and tabs too: a spreadsheet that splits on them would start a new, unguarded cell.
_QUOTED_MARKS = ',"\r\n;\t|'


def write_csv(
    schema: pa.Schema, batches: Iterable[pa.RecordBatch], *, raw: bool, bom: bool
) -> Iterator[bytes]:
    yield (BOM_UTF8 if bom else b"") + _lines([pa.array([name]) for name in schema.names], raw)
    for batch in batches:
        if batch.num_rows:
            yield _lines(batch.columns, raw)


def _lines(columns: list[pa.Array], raw: bool) -> bytes:
    lines = pc.binary_join_element_wise(*(_cells(column, raw) for column in columns), ",")
    if len(columns) == 1:  # A lone blank cell would be an empty line.
        lines = pc.if_else(pc.equal(lines, ""), '""', lines)
    return joined(pc.binary_join_element_wise(lines, "\r\n", ""))


def _cells(column: pa.Array, raw: bool) -> pa.Array:
    cells = column.cast(pa.string()).fill_null("")
    # Most columns hold none of the marks, and one scan of their bytes shows it.
    content = joined(cells)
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
    number = pc.match_substring_regex(pc.utf8_trim(suspects, " "), _NUMBER)
    guarded = pc.if_else(number, suspects, pc.binary_join_element_wise("'", suspects, ""))
    return pc.replace_with_mask(cells, risky, guarded)


def _holds_any(content: bytes, marks: str) -> bool:
    return any(mark in content for mark in marks.encode())


def joined(cells: pa.Array) -> bytes:
    """All cells end to end."""
    together = pa.ListArray.from_arrays([0, len(cells)], cells)
    return bytes(pc.binary_join(together, "")[0].as_buffer())
