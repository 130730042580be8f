"""Text cells to the typed columns that models learn from."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.columns import Column, ColumnKind
from app.tables.numbers import parse_numbers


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
    distinct = _trimmed(encoded.dictionary).to_pandas()
    is_date = column.kind is ColumnKind.DATE
    values = _dates(distinct, column.date_format) if is_date else pd.Categorical(distinct)
    return pd.Series(values.take(encoded.indices.to_numpy()))


def _trimmed(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(cells)
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _dates(cells: pd.Series, format: str | None) -> pd.arrays.DatetimeArray:
    # pandas reads "now" and "today" as the clock, whatever the format.
    cells = cells.mask(cells.isin(["now", "today"]))
    dates = pd.to_datetime(cells, format=format, errors="coerce", utc=True)
    return dates.dt.tz_localize(None).dt.as_unit("us").array
