"""A column of another model's confidences, as people and programs write them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rowcall.domain.errors import InvalidInput, listed
from rowcall.tables.numbers import MISSING, parse_numbers

_ROUNDING = 1e-5
"""A sum of probabilities may pass 1 by this."""
_FEW_FAULTS = 2
_HOW = "A confidence goes from 0 to 1, or from 0% to 100% with the sign."


def read(column: pa.ChunkedArray) -> NDArray[np.float64]:
    """NaN where a cell holds none. No confidence has thousands, so any comma is a decimal one."""
    cells = pc.replace_substring(column.combine_chunks(), ",", ".")
    values = np.asarray(parse_numbers(cells, decimal_comma=False), dtype=np.float64)
    values = np.where(np.asarray(pc.match_substring(cells, "%")), values / 100, values)
    return np.where((values >= 0) & (values <= 1 + _ROUNDING), np.minimum(values, 1), np.nan)


def faults(column: pa.ChunkedArray, values: NDArray[np.float64]) -> NDArray[np.intp]:
    """The places of the cells that are neither blank nor one of the `values` that were read."""
    places = np.flatnonzero(np.isnan(values))
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(column.take(places)))
    is_blank: NDArray[np.bool_] = np.asarray(pc.is_in(cells, pa.array(MISSING)), dtype=bool)
    return places[~is_blank]


def read_strictly(column: pa.ChunkedArray, name: str) -> NDArray[np.float64]:
    values = read(column)
    for place in faults(column, values)[:1].tolist():
        raise InvalidInput(
            f"Data row {place + 1} has {listed([column[place].as_py()])} in the column "
            f"{listed([name])}. {_HOW}"
        )
    return values


def require_most(column: pa.ChunkedArray, name: str) -> None:
    """Refuses a column that is plainly on another scale, or holds something else."""
    values = read(column)
    wrong = faults(column, values)
    if len(wrong) > max(_FEW_FAULTS, int(np.isfinite(values).sum())):
        examples = listed(dict.fromkeys(column.take(wrong[:3]).to_pylist()))
        raise InvalidInput(
            f"The column {listed([name])} mostly holds no confidences, but values such as "
            f"{examples}. {_HOW} Mend it, or do without the column."
        )
