"""Text cells to the typed columns that models learn from."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rowcall.domain.columns import Column, ColumnKind
from rowcall.tables.dates import FIRST_SHORT_YEAR, ISO, spellings
from rowcall.tables.numbers import parse_numbers


def typed_frame(table: pa.Table, columns: list[Column]) -> pd.DataFrame:
    """Keys are left out. A cell that is blank or does not parse is missing."""
    typed = {
        column.name: _typed(table[column.name], column)
        for column in columns
        if column.kind is not ColumnKind.KEY
    }
    return pd.DataFrame(typed, index=pd.RangeIndex(table.num_rows), copy=False)


def _typed(chunks: pa.ChunkedArray, column: Column) -> pd.Series:
    if column.kind is ColumnKind.TEXT:
        return pd.Series(pd.arrays.ArrowStringArray(_trimmed(chunks.cast(pa.large_string()))))
    cells = chunks.combine_chunks()
    if column.kind is ColumnKind.NUMBER:
        numbers = parse_numbers(cells, column.decimal_comma)
        return pd.Series(numbers.to_numpy(zero_copy_only=False), dtype="float64", copy=True)
    encoded = pc.dictionary_encode(cells)
    distinct, codes = _trimmed(encoded.dictionary), encoded.indices.to_numpy()
    if column.kind is ColumnKind.DATE:
        return pd.Series(parse_dates(distinct, column.date_format or ISO).take(codes))
    return pd.Series(_categories(distinct.to_pylist(), np.bincount(codes)).take(codes))


def _trimmed(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _categories(spellings: list[str | None], counts: np.ndarray) -> pd.Categorical:
    """Spellings of one word become the commonest of them."""
    keys = [spelling and category_key(spelling) for spelling in spellings]
    commonest = {keys[index]: spellings[index] for index in np.argsort(counts, kind="stable")}
    return pd.Categorical([commonest[key] for key in keys])


def category_key(spelling: str) -> str:
    word = unicodedata.normalize("NFKC", spelling)
    # In a short code, such as m and M, case may be all that tells two values apart.
    return word.casefold() if len(word) >= 3 else word


def parse_dates(cells: pa.Array, format: str) -> NDArray[np.datetime64]:
    """Of trimmed cells, in UTC where they name a zone."""
    dates = np.full(len(cells), "NaT", dtype="datetime64[us]")
    # A date has a digit. pandas reads "now" and "today" as the clock, whatever the format.
    unread = np.flatnonzero(pc.match_substring_regex(cells, r"\pN").fill_null(False))
    texts = cells.to_numpy(zero_copy_only=False)
    has_time = pc.match_substring(cells, ":").fill_null(False).to_numpy(zero_copy_only=False)
    for spelling in spellings(format):
        if not (has_time[unread].any() if ":" in spelling else len(unread)):
            continue
        read = pd.to_datetime(
            texts[unread], format=spelling, errors="coerce", utc=True, cache=False
        )
        dates[unread] = read.tz_localize(None).as_unit("us")
        unread = unread[read.isna()]
    if "%y" in format:
        too_late = dates >= np.datetime64(str(FIRST_SHORT_YEAR + 100))
        dates[too_late] = pd.DatetimeIndex(dates[too_late]) - pd.DateOffset(years=100)
    return dates
