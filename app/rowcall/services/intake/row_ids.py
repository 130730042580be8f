"""The user's own keys for rows."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rowcall.db.models import Project
from rowcall.domain.errors import InvalidInput, listed

ROW_NUMBERS = "row"
"""What pulled labels and the log call them."""
_NAMED_ROWS = 5


def matched_column(project: Project, name: str) -> str | None:
    """The project's column that a file's column of ids stands for. None means row numbers."""
    if name in project.column_names:
        return name
    key = name.casefold()
    alike = next((each for each in project.column_names if each.casefold() == key), None)
    return alike if key == ROW_NUMBERS else project.id_column or alike


def require_unique(ids: pa.ChunkedArray, name: str) -> None:
    ids = pc.utf8_trim_whitespace(ids)
    blank = np.flatnonzero(np.asarray(pc.equal(ids, "")))
    if len(blank):
        raise InvalidInput(
            f"Data row {blank[0] + 1} has no id in the column {listed([name])}."
            + _others("More rows without one", blank[1:])
        )
    firsts = positions_in(ids, ids)
    repeats = np.flatnonzero(firsts != np.arange(len(ids)))
    for repeat in repeats[:1].tolist():
        raise InvalidInput(
            f"Data rows {firsts[repeat] + 1} and {repeat + 1} have the same id, "
            f"{listed([ids[repeat].as_py()])}, in the column {listed([name])}. Ids must differ."
            + _others("More rows that repeat an id", repeats[1:])
        )


def _others(lead: str, places: NDArray[np.intp]) -> str:
    named = ", ".join(str(place + 1) for place in places[:_NAMED_ROWS])
    rest = f" and {len(places) - _NAMED_ROWS:,} more" if len(places) > _NAMED_ROWS else ""
    return f" {lead}: {named}{rest}." if len(places) else ""


def positions_in(ids: pa.ChunkedArray, known: pa.ChunkedArray) -> NDArray[np.int64]:
    """Where each id first stands in `known`, or -1. Outer spaces do not count."""
    found = pc.index_in(pc.utf8_trim_whitespace(ids), pc.utf8_trim_whitespace(known))
    return np.asarray(found.fill_null(-1), dtype=np.int64)
