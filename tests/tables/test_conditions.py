import operator
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowcall.domain.columns import Column
from rowcall.domain.conditions import TESTS, Condition
from rowcall.domain.errors import InvalidInput
from rowcall.domain.parsing import parse
from rowcall.tables import values
from rowcall.tables.conditions import check, meets
from rowcall.tables.frame import typed_frame

WORDS, KEY = Column(name="a", kind="category"), Column(name="a", kind="key")
POINT, COMMA = (Column(name="a", kind="number", decimal_comma=each) for each in (False, True))
ISO, GERMAN = (Column(name="a", kind="date", date_format=each) for each in ("ISO8601", "%d.%m.%Y"))
LONG = 2**53
COMPARISONS = {"equals": operator.eq, "at_least": operator.ge, "at_most": operator.le}

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def matching(cells, column, **test):
    """Through JSON, as a stored condition comes."""
    condition = parse(Condition, Condition(column="a", **test).model_dump_json())
    is_met = meets(pa.table({"a": pa.array(cells, pa.string())}), [condition], [column])
    return [cell for cell, holds in zip(cells, is_met, strict=True) if holds]


@pytest.mark.parametrize(
    ("column", "test", "value", "hits", "misses"),
    [
        (WORDS, "equals", " stripe fee", ["STRIPE FEE\u00a0", "Ｓtripe Fee"], ["stripe fees", ""]),
        (WORDS, "equals", "Straße", ["STRASSE"], ["strase"]),
        (WORDS, "equals", "caf\u00e9", ["CAFE\u0301"], ["cafe"]),
        (WORDS, "equals", "m", [" m"], ["M"]),
        (WORDS, "equals", "", ["", " \t"], ["0", "n/a"]),
        (WORDS, "equals", "two\r\nlines", ["two\nlines", "Two\rlines"], ["two lines"]),
        (WORDS, "equals", True, ["TRUE", "true"], ["false", "1"]),
        (WORDS, "equals", 12.0, ["12", "12.0"], ["012"]),
        (KEY, "equals", LONG + 1, [f"{LONG + 1}"], [f"{LONG}"]),
        (POINT, "equals", LONG + 1, [f"{LONG + 1:,}.0"], [f"{LONG}", f"{LONG + 2}"]),
        (POINT, "at_least", f"{LONG + 1}", [f"{LONG + 1}"], [f"{LONG}"]),
        (POINT, "equals", "-1200", ["($1,200.00)", "-1.2e3"], ["1200"]),
        (POINT, "equals", "", [" "], ["0", "n/a"]),
        (POINT, "equals", "N/A", ["n/a"], ["", "0"]),
        (POINT, "equals", False, ["0", "-0.0"], ["1", ""]),
        (POINT, "at_most", 5, ["5", "-7 €"], ["5.01", "", "n/a", "-inf"]),
        (COMMA, "equals", 12.5, ["12,50"], ["125"]),
        (COMMA, "equals", "12.5", ["12,50 €"], ["125"]),
        (COMMA, "equals", 1.234, ["1,234"], ["1.234"]),
        (COMMA, "equals", "1.234", ["1234", "1.234,00"], ["1,234"]),
        (WORDS, "contains", "a.*(", ["xA.*(y"], ["abc("]),
        (WORDS, "contains", "_%", ["a_%"], ["ab"]),
        (WORDS, "contains", "οδος", ["ΟΔΟΣΤΡΩΜΑ"], ["οδο"]),
        (WORDS, "contains", "istanbul dış", ["İSTANBUL DIŞ HAT"], ["istanbul"]),
        (WORDS, "contains", "カード", ["ｶｰﾄﾞ払い"], ["カート"]),
        (WORDS, "contains", " fee", ["Bank FEE"], ["coffee"]),
        (COMMA, "contains", 99, ["4,99"], ["9,9"]),
        (GERMAN, "equals", "2024-02-01", ["1.2.2024", "01.02.2024 23:59"], ["02.01.2024"]),
        (GERMAN, "at_most", "01.02.2024", ["01.02.2024 23:59"], ["02.02.2024", "", "soon"]),
        (GERMAN, "at_most", "2024-02-01T12:00", ["01.02.2024 12:00"], ["01.02.2024 12:01"]),
        (GERMAN, "equals", "today", ["Today"], ["01.02.2024", ""]),
        (ISO, "at_least", "2024-02-01", ["2024-01-31T23:00-02:00"], ["2024-01-31T23:59Z"]),
        (ISO, "at_most", "2024-02", ["2024-02-29 10:00"], ["2024-03-01"]),
        (ISO, "equals", 1969, ["1969-12-31 23:00"], ["1970-01-01"]),
    ],
)
def test_a_condition_takes_these_cells_and_no_others(column, test, value, hits, misses):
    check([Condition(column="a", **{test: value})], [column])
    assert matching(hits + misses, column, **{test: value}) == hits


@pytest.mark.parametrize(
    ("column", "condition", "cause"),
    [
        (WORDS, {"column": "b", "equals": "5"}, 'no column "b". There are "a"'),
        (KEY, {"column": "a", "at_least": 1}, 'the column "a" is key'),
        (COMMA, {"column": "a", "at_most": "lots"}, '"lots" is none. Write it like 1234,5'),
        (POINT, {"column": "a", "at_most": "1e999"}, "holds numbers"),
        (GERMAN, {"column": "a", "at_least": "31.02.2024"}, "like 31.12.2024 or 2024-12-31"),
        (ISO, {"column": "a", "at_most": "now"}, "holds dates"),
        (ISO, {"column": "a", "at_most": ""}, "holds dates"),
    ],
)
def test_what_cannot_be_tested_is_refused_and_once_stored_matches_nothing(column, condition, cause):
    conditions = [Condition(**condition)]
    with pytest.raises(InvalidInput, match=cause):
        check(conditions, [column])
    assert not meets(pa.table({"a": ["5", "2024-01-01", ""]}), conditions, [column]).any()


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ('"equals": null', "exactly one"),
        ('"equals": 1, "at_most": 2', "exactly one"),
        ('"contains": ""', "some text"),
        ('"equals": [1]', "^equals: a value is text, a finite number, true or false.$"),
        ('"at_least": NaN', "finite"),
        (f'"at_least": {10**400}', "finite"),
        ('"equals": "\\u0000"', "NUL"),
    ],
)
def test_a_malformed_condition_is_refused(rest, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse(Condition, f'{{"column": "a", {rest}}}')


def test_all_conditions_must_hold_across_chunks():
    halves = [pa.table({"a": ["1", "5", "9"], "b": list(each)}) for each in ("xxy", "yxx")]
    conditions = [Condition(column="b", equals="x"), Condition(column="a", at_least=5)]

    is_met = meets(pa.concat_tables(halves), conditions, [POINT, Column(name="b", kind="text")])

    assert np.flatnonzero(is_met).tolist() == [1, 4, 5]


@seeded
@given(st.lists(st.text("aAsSßéE\u0301ﬁＡİi \u00a0", max_size=4), min_size=1, max_size=30))
def test_equals_merges_the_spellings_that_the_model_merges(cells):
    codes = typed_frame(pa.table({"a": cells}), [WORDS])["a"].cat.codes
    alike = [cell for cell, code in zip(cells, codes, strict=True) if code == codes[0]]
    assert matching(cells, WORDS, equals=cells[0]) == alike


@seeded
@given(st.integers(0, 2**32), st.sampled_from([0, 100 * LONG]), st.sampled_from([20, 500]))
def test_amounts_compare_as_their_cents_do(seed, base, count):
    cents = [base + int(each) for each in np.random.default_rng(seed).integers(-300, 300, count)]
    cells = [f"{'-' * (n < 0)}{abs(n) // 100},{abs(n) % 100:02}{' €' * (n % 3 > 0)}" for n in cents]
    for test, compare in COMPARISONS.items():
        expected = [cell for cell, n in zip(cells, cents, strict=True) if compare(n, cents[0])]
        assert matching(cells, COMMA, **{test: cells[0]}) == expected


@seeded
@given(st.lists(st.integers(-72, 72), min_size=1), st.sampled_from(["%Y-%m-%d", "%d.%m.%Y"]))
def test_moments_compare_with_a_day_as_their_days_do(hours, format):
    moments = [datetime(1970, 1, 1) + timedelta(hours=each) for each in hours]
    cells = {f"{each:%d.%m.%Y %H:%M}".removesuffix(" 00:00"): each.date() for each in moments}
    for test, compare in COMPARISONS.items():
        expected = [cell for cell, day in cells.items() if compare(day, moments[0].date())]
        assert matching([*cells], GERMAN, **{test: moments[0].strftime(format)}) == expected


PIECES = ["1", "0", "2024", "-01", "-", ",", ".", "e", " ", "01.02.", "€", "a", "\r\n", f"{LONG}"]
odd_cells = st.lists(st.sampled_from(PIECES), max_size=4).map("".join) | st.text(max_size=5)


@settings(seeded, max_examples=300)
@given(
    st.lists(odd_cells.filter(lambda cell: "\0" not in cell), min_size=1),
    st.sampled_from([WORDS, POINT, COMMA, ISO, GERMAN]),
)
def test_in_a_column_of_any_kind_a_cell_equals_those_with_its_key(cells, column):
    array = pa.array(cells)
    keys = values.keys(array, column).to_pylist()
    day = values.days(array, column)[0].as_py() if column.kind == "date" else None
    alike = [cell for cell, key in zip(cells, keys, strict=True) if key == keys[0]]

    assert matching(cells, column, equals=day or cells[0]) == alike
    for test in TESTS if cells[0] else ():
        found = matching(cells, column, **{test: cells[0]})
        assert found[:1] == cells[:1] or (not found and test.startswith("at_"))
