"""Which rows meet conditions on their cells."""

import operator
import re
from collections.abc import Callable, Sequence
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rowcall.domain.columns import Column, ColumnKind
from rowcall.domain.conditions import Condition
from rowcall.domain.errors import InvalidInput, listed
from rowcall.tables import values
from rowcall.tables.dates import ISO, example_date

Mask = NDArray[np.bool_]
_Test = Callable[[pa.Array], Mask]

_COMPARISONS = {"equals": operator.eq, "at_least": operator.ge, "at_most": operator.le}
_UNITS = {"us": r":|\dT\d|^\d{4}-\d\d-\d\d \d", "Y": r"^\d{4}$", "M": r"^\d{4}-\d\d$"}


def check(conditions: Sequence[Condition], columns: Sequence[Column]) -> None:
    """Refuses a condition that no cell of its column could be tested against."""
    for condition in conditions:
        _test(condition, find_column(condition.column, columns))


def meets(block: pa.Table, conditions: Sequence[Condition], columns: Sequence[Column]) -> Mask:
    """No row meets a condition that `check` would refuse, as after a change of a column's kind."""
    is_met = np.ones(len(block), dtype=bool)
    for condition in conditions:
        try:
            test = _test(condition, find_column(condition.column, columns))
            cells = block[condition.column]
        except InvalidInput, KeyError:
            return np.zeros(len(block), dtype=bool)
        if is_met.any():
            left = cells if is_met.all() else cells.filter(is_met)
            encoded = pc.dictionary_encode(left.combine_chunks())
            is_met[is_met.copy()] = test(encoded.dictionary)[encoded.indices.to_numpy()]
    return is_met


def find_column(name: str, columns: Sequence[Column]) -> Column:
    for column in columns:
        if column.name == name:
            return column
    names = listed((each.name for each in columns), 40)
    there_are = f"There are {names}." if columns else "The project has no rows yet."
    raise InvalidInput(f"There is no column {listed([name])}. {there_are}")


def _test(condition: Condition, column: Column) -> _Test:
    if condition.test == "contains":
        text = values.folded(pa.array([condition.value]))[0].as_py()
        return lambda cells: np.asarray(pc.match_substring(values.folded(cells), text))
    if test := _number_test(condition, column) or _date_test(condition, column):
        return test
    if condition.test != "equals":
        raise InvalidInput(_why_no_bound(condition, column))
    spellings = [condition.value]
    if not isinstance(given := condition.given, str | bool) and given == int(given):
        spellings += [f"{int(given)}", f"{int(given)}.0"]  # JSON does not tell these apart.
    wanted = values.keys(pa.array(spellings), column)
    return lambda cells: np.asarray(pc.is_in(values.keys(cells, column), wanted))


def _number_test(condition: Condition, column: Column) -> _Test | None:
    if column.kind is not ColumnKind.NUMBER:
        return None
    given, compare = condition.given, _COMPARISONS[condition.test]
    bound = values.numbers(pa.array([given]), column)[0] if isinstance(given, str) else float(given)
    if np.isnan(bound):
        return None

    def test(cells: pa.Array) -> Mask:
        found = values.numbers(cells, column)
        holds: Mask = compare(found, bound)
        if abs(bound) >= values.LONG_NUMBER:
            exact = values.exact(given, column) if isinstance(given, str) else Decimal(str(given))
            for tie in np.flatnonzero(found == bound):
                holds[tie] = compare(values.exact(cells[tie].as_py(), column), exact)
        return holds

    return test


def _date_test(condition: Condition, column: Column) -> _Test | None:
    if column.kind is not ColumnKind.DATE:
        return None
    text, compare = condition.value.strip(), _COMPARISONS[condition.test]
    (moment,) = values.dates(pa.array([text]), column)
    if np.isnat(moment):
        return None
    # Cut to the unit that the bound names, every moment of a day equals that day.
    unit = next((unit for unit, pattern in _UNITS.items() if re.search(pattern, text)), "D")
    cut = f"datetime64[{unit}]"
    return lambda cells: compare(values.dates(cells, column).astype(cut), moment.astype(cut))


def _why_no_bound(condition: Condition, column: Column) -> str:
    name, value = listed([column.name]), listed([condition.value])
    if column.kind is ColumnKind.NUMBER:
        example = "1234,5" if column.decimal_comma else "1234.5"
        return f"The column {name} holds numbers, and {value} is none. Write it like {example}."
    if column.kind is ColumnKind.DATE:
        examples = dict.fromkeys(map(example_date, (column.date_format or ISO, ISO)))
        like = " or ".join(examples)
        return f"The column {name} holds dates, and {value} is none. Write it like {like}."
    return (
        f'"At least" and "at most" need numbers or dates, and the kind of the column {name} is '
        f"{column.kind}. An owner can change its kind in the settings."
    )
