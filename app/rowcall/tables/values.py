"""What cells stand for, however they are spelled. Conditions and groups both go by this."""

import unicodedata
from collections.abc import Callable
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rowcall.domain.columns import Column, ColumnKind
from rowcall.tables.dates import ISO
from rowcall.tables.frame import category_key, parse_dates
from rowcall.tables.numbers import parse_number, parse_numbers, plain_number

LONG_NUMBER = 1e15
"""From here on, a float may not tell two whole numbers apart."""

_FEW = 200


def keys(cells: pa.Array, column: Column) -> pa.Array:
    """Equal for cells of one value. All moments of a day count as one."""
    if column.kind is ColumnKind.DATE:
        return pc.coalesce(days(cells, column), _strays(cells))
    if column.kind is not ColumnKind.NUMBER:
        return words(cells)
    found = numbers(cells, column) + 0.0  # Makes 0 of -0.
    texts = pa.array(found, from_pandas=True).cast(pa.string())
    long = pa.array(np.abs(found) >= LONG_NUMBER)
    digits = [
        "{}/{}".format(*exact(cell, column).as_integer_ratio())
        for cell in cells.filter(long).to_pylist()
    ]
    texts = pc.replace_with_mask(texts, long, pa.array(digits, pa.string()))
    return pc.coalesce(texts, _strays(cells))


def _strays(cells: pa.Array) -> pa.Array:
    """The keys of cells that do not read as their column's kind. No value has such a key."""
    return pc.utf8_replace_slice(words(cells), 0, 0, "?")


def words(cells: pa.Array) -> pa.Array:
    """As the model tells categories apart."""
    cells = _with_plain_breaks(pc.utf8_trim_whitespace(cells))
    is_code = pc.less(pc.binary_length(cells), 3)
    return _beyond_ascii(cells, pc.if_else(is_code, cells, pc.ascii_lower(cells)), category_key)


def folded(cells: pa.Array) -> pa.Array:
    """In one case and one Unicode form."""
    cells = _with_plain_breaks(cells)
    return _beyond_ascii(cells, pc.ascii_lower(cells), _fold)


def _fold(text: str) -> str:
    # Turkish pairs İ with i and I with ı, so all four count as one letter.
    text = unicodedata.normalize("NFKC", text).casefold()
    return text.replace("i\u0307", "i").replace("ı", "i")


def _with_plain_breaks(cells: pa.Array) -> pa.Array:
    """A browser sends every line break as CRLF."""
    if b"\r" not in bytes(cells.buffers()[2] or b""):
        return cells
    return pc.replace_substring_regex(cells, "\r\n?", "\n")


def _beyond_ascii(cells: pa.Array, if_ascii: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """Arrow cannot fold case fully, and Python is too slow to be given every cell."""
    others = pc.invert(pc.string_is_ascii(cells))
    changed = [change(each) for each in cells.filter(others).to_numpy(zero_copy_only=False)]
    return pc.replace_with_mask(if_ascii, others, pa.array(changed, pa.string()))


def numbers(cells: pa.Array, column: Column) -> NDArray[np.float64]:
    """NaN for what is no number. 12.5 is one in any column, so that anyone can type it."""
    found = _numbers(cells, column.decimal_comma)
    if column.decimal_comma and (unread := np.isnan(found)).any():
        found[unread] = _numbers(cells.filter(unread), False)
    return found


def _numbers(cells: pa.Array, comma: bool) -> NDArray[np.float64]:
    """The whole grammar is slow to start and to run, so only cells that need it get it."""
    pattern = rf"^-?[0-9]{{1,40}}(?:[{',' if comma else '.'}][0-9]+)?$"
    is_plain = np.asarray(pc.match_substring_regex(cells, pattern))
    plain, others, found = cells.filter(is_plain), cells.filter(~is_plain), np.empty(len(cells))
    found[is_plain] = (pc.replace_substring(plain, ",", ".") if comma else plain).cast(pa.float64())
    if len(others) > _FEW:
        found[~is_plain] = parse_numbers(others, comma).to_numpy(zero_copy_only=False)
    else:
        found[~is_plain] = [parse_number(each, comma) for each in others.to_pylist()]
    return found


def exact(text: str, column: Column) -> Decimal:
    """Of a text that `numbers` reads as a long number."""
    return Decimal(plain_number(text, column.decimal_comma) or plain_number(text, False) or text)


def dates(cells: pa.Array, column: Column) -> NDArray[np.datetime64]:
    """NaT for what is no date. 2024-12-31 is one in any column, so that anyone can type it."""
    cells = pc.utf8_trim_whitespace(cells)
    found = parse_dates(cells, column.date_format or ISO)
    if (unread := np.isnat(found)).any():
        unread &= np.asarray(pc.match_substring_regex(cells, r"^\d{4}-\d\d-\d\d"))
        found[unread] = parse_dates(cells.filter(unread), ISO)
    return found


def days(cells: pa.Array, column: Column) -> pa.Array:
    """Written like 2024-12-31, and null for what is no date."""
    found = dates(cells, column).astype("datetime64[D]")
    return pa.array(found, from_pandas=True).cast(pa.string())
