"""Text cells to the typed columns that models learn from."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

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
        return pd.Series(_dates(distinct.to_pandas(), column.date_format or ISO).take(codes))
    return pd.Series(_categories(distinct.to_pylist(), np.bincount(codes)).take(codes))


def _trimmed(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _categories(spellings: list[str | None], counts: np.ndarray) -> pd.Categorical:
    """Spellings of one word become the commonest of them."""
    keys = [spelling and _category_key(spelling) for spelling in spellings]
    commonest = {keys[index]: spellings[index] for index in np.argsort(counts, kind="stable")}
    return pd.Categorical([commonest[key] for key in keys])


def _category_key(spelling: str) -> str:
    word = unicodedata.normalize("NFKC", spelling)
    # In a short code, such as m and M, case may be all that tells two values apart.
    return word.casefold() if len(word) >= 3 else word


def _dates(cells: pd.Series, format: str) -> pd.arrays.DatetimeArray:
    # pandas reads "now" and "today" as the clock, whatever the format.
    cells = cells.mask(cells.isin(["now", "today"]))
    dates = pd.Series(pd.NaT, index=cells.index, dtype="datetime64[us]")
    for spelling in spellings(format):
        unread = cells[dates.isna() & cells.notna()]
        read = pd.to_datetime(unread, format=spelling, errors="coerce", utc=True)
        dates = dates.fillna(read.dt.tz_localize(None).dt.as_unit("us"))
    if "%y" in format:
        too_late = dates.dt.year >= FIRST_SHORT_YEAR + 100
        dates = dates.mask(too_late, dates - pd.DateOffset(years=100))
    return dates.array
