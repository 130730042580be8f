"""The user's own keys for rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rowcall.domain.errors import InvalidInput, listed


def require_unique(ids: pa.ChunkedArray, name: str) -> None:
    ids = pc.utf8_trim_whitespace(ids)
    blank = pc.index(ids, "").as_py()
    if blank >= 0:
        raise InvalidInput(f"Data row {blank + 1} has no id in the column {listed([name])}.")
    firsts = positions_in(ids, ids)
    for repeat in np.flatnonzero(firsts != np.arange(len(ids)))[:1].tolist():
        raise InvalidInput(
            f"Data rows {firsts[repeat] + 1} and {repeat + 1} have the same id, "
            f"{listed([ids[repeat].as_py()])}, in the column {listed([name])}. Ids must differ."
        )


def positions_in(ids: pa.ChunkedArray, known: pa.ChunkedArray) -> NDArray[np.int64]:
    """Where each id first stands in `known`, or -1. Outer spaces do not count."""
    found = pc.index_in(pc.utf8_trim_whitespace(ids), pc.utf8_trim_whitespace(known))
    return np.asarray(found.fill_null(-1), dtype=np.int64)
