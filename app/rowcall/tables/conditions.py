"""Which rows meet conditions on their cells."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rowcall.domain.columns import Column
from rowcall.domain.conditions import Condition
from rowcall.domain.errors import InvalidInput, listed
from rowcall.tables.numbers import parse_numbers


def check(conditions: Sequence[Condition], columns: Sequence[Column]) -> None:
    """Refuses a condition that no cell of its column could be tested against."""
    names = [each.name for each in columns]
    for condition in conditions:
        if condition.column not in names:
            raise InvalidInput(
                f"There is no column {listed([condition.column])}. There are {listed(names, 40)}."
            )


def meets(
    block: pa.Table, conditions: Sequence[Condition], columns: Sequence[Column]
) -> NDArray[np.bool_]:
    by_name, is_met = {each.name: each for each in columns}, np.ones(len(block), dtype=bool)
    for condition in conditions:
        cells = block[condition.column].combine_chunks()
        is_met &= np.asarray(_holds(cells, condition, by_name[condition.column]).fill_null(False))
    return is_met


def _holds(cells: pa.Array, condition: Condition, column: Column) -> pa.Array:
    if condition.test in ("at_least", "at_most"):
        compare = pc.greater_equal if condition.test == "at_least" else pc.less_equal
        return compare(parse_numbers(cells, column.decimal_comma), float(condition.value))
    test = pc.equal if condition.test == "equals" else pc.match_substring
    return test(pc.utf8_lower(pc.utf8_trim_whitespace(cells)), condition.value.strip().lower())
