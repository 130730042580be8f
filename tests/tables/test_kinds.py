import random
import uuid
from datetime import date, datetime, timedelta

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rowcall.tables.frame import typed_frame
from rowcall.tables.kinds import profile_columns
from rowcall.tables.numbers import is_number, parse_number, parse_numbers

SHORT_YEARS = "Years of two digits were read as 1940 to 2039."
NUMBER_PIECES = [*"0123456789" * 2, *".,-+e$%() −x\u00a0SR元", "DR", "cr", "IDR", "Rs"]


def typed(**cells):
    table = pa.table({name: [str(cell) for cell in column] for name, column in cells.items()})
    columns = profile_columns(table)
    return columns[0], typed_frame(table, columns)


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("customer", ["7590-VHVEG", "5575-GNVDE", "3668-QPYBK"], "key"),
        ("x", [uuid.UUID(int=7**40 + n) for n in range(5)], "key"),
        ("x", range(1, 7), "key"),
        ("x", range(5000, 15000), "key"),
        ("x", random.Random(0).sample(range(300), 300), "key"),
        ("orderId", [907, 15, 4412], "key"),
        ("x", ["00123", "04410", "98000"], "key"),
        ("store_id", [4, 9, 4, 9, 4], "category"),
        ("paid", [907, 15, 4412], "number"),
        ("age", [31, 32, 33, 34], "number"),
        ("year", range(1980, 2020), "number"),
        ("income", random.Random(0).sample(range(20_000, 90_000), 500), "number"),
        ("x", [""] * 5001 + ["1.5"] + [""] * 5000, "number"),
        ("x", ["ABC 12", "ABC 13", "ABC 12"], "category"),
        ("x", ["TOP 10", "TOP 50", "TOP 10"], "category"),
        ("x", ["2 CUP", "1 CUP", "2 CUP"], "category"),
        ("x", ["12 S", "14 S", "12 S"], "category"),
        *(
            ("x", [f"{code}{at}" for at in (2032, 2025, 1620)], "key")
            for code in ("SKU", "CR", "DR", "ISK", "R", "CVE-", "PEN-")
        ),
        ("x", ["HUF 1200", "HUF 90", "HUF 450"], "number"),
        ("x", ["PHP 1,200.50", "PHP 90", "PHP 450"], "number"),
        ("x", ["red", "green", "blue"], "category"),
        ("x", ["1", "2", "3", "4+"] * 5, "category"),
        ("x", ["1.2.10", "1.3.11", "1.2.10"], "category"),
        ("x", ["", "", ""], "category"),
        ("x", ["Where is my card?", "I lost 20 pounds", "Please close it"], "text"),
        ("x", ["我的卡还没有寄到", "请帮我关闭账户", "为什么要收手续费"], "text"),
    ],
)
def test_kinds(name, cells, kind):
    assert typed(**{name: cells})[0].kind == kind


@pytest.mark.parametrize(
    "cells",
    [
        ["1234.5", "-12", "0.25"],
        [" 1234.50 ", " -12", "+.25"],
        ["1,234.5", "−12", "2.5e-1"],
        ["1234,5", "-12", "0,25"],
        ["1.234,50 €", "-12,00 €", "0,25 €"],
        ["1\u00a0234,5", "12-", ",25"],
        ["$1,234.50", "($12.00)", "$0.25"],
        ["CHF 1'234.50", "CHF -12", "CHF 0.25"],
        ["1,234.50 CR", "12.00 DR", "0.25 CR"],
        ["1,234.50Cr.", "12dr", "$0.25 cr"],
        ["CR 1,234.50", "Dr. £12.00", "CR0.25"],
        ["1.234,50 H", "12,00 EUR S", "0,25 H"],
        ["CNY 1,234.50", "CNY -12", "CNY0.25"],
        ["IDR 1.234,50", "-12 IDR", "0,25 IDR"],
        ["1234.5元", "-12円", "￥0.25"],
        ["1 234,5 Ft", "-12 ₫", "0,25 руб."],
        ["R$ 1.234,50", "-R$ 12,-", "HK$0,25"],
        ["Rs.1,234.50", "Rs. -12", "Rs.0.25"],
        ["1234.5%", "-12 %", "0.25%"],
    ],
)
def test_number_spellings(cells):
    column, frame = typed(x=[*cells, "NA", "?", "", "inf", "#DIV/0!"])
    assert frame.x[:3].tolist() == [1234.5, -12, 0.25]
    assert frame.x[3:].isna().all()
    assert column.quantiles[::10] == [-12, 0.25, 1234.5]


def test_a_dash_for_no_cents_is_no_minus():
    assert typed(x=["1.200,-", "12,– €", "0,50"])[1].x.tolist() == [1200, 12, 0.5]


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (["3.50 DR", "4.50"], "Amounts marked DR are negative."),
        (["3.50 CR", "4.50"], "Amounts marked CR are positive, like those with no mark."),
        (["3.50 IDR", "4.50 CRC"], None),
    ],
)
def test_the_sign_of_debits_and_credits_is_noted(cells, note):
    assert typed(x=cells)[0].note == note


def test_one_cell_that_may_be_a_code_is_not_taken_for_a_number():
    assert all(map(is_number, ["CNY 3", "3.50 DR", "PEN 12.50"]))
    assert not any(map(is_number, ["TOP 10", "CR2032", "ABC 12", "SKU123", "R1", "DR"]))


def test_an_ambiguous_mark_follows_the_file_and_is_noted():
    column, frame = typed(x=["1.234", "5.678"])
    assert frame.x.tolist() == [1.234, 5.678]
    assert "decimal mark" in column.note
    assert typed(x=["1.234", "5.678"], y=["1,5", "2"])[1].x.tolist() == [1234, 5678]
    assert typed(x=["1,234", "5,678"])[1].x.tolist() == [1234, 5678]
    assert typed(x=["1.200", "950"])[1].x.tolist() == [1200, 950]


def test_a_typo_among_numbers_is_missing_and_noted():
    column, frame = typed(x=["x1", *range(10, 100, 7)])
    assert frame.x.isna().tolist() == [True] + [False] * 13
    assert '"x1"' in column.note
    assert '"x1"' in typed(x=["x1", *(f"1,{at}00" for at in range(10))])[0].note


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(NUMBER_PIECES), max_size=7).map("".join), st.booleans())
def test_one_cell_parses_as_its_column_does(text, comma):
    assert parse_numbers(pa.array([text]), comma).to_pylist() == [parse_number(text, comma)]


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y-%m-%dT02:00:00+02:00", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%d.%m.%y"),
        *("%d-%b-%y", "%B %d, %Y", "%m/%d/%Y 12:00 AM", "%Y%m%d"),
        *("%Y-%m-%d 09:00:00 UTC", "%m/%d/%Y, 9:00:00 AM", "%d.%m.%Y, 09:00"),
        *("%Y.%m.%d.", "%Y. %m. %d.", "%d.%m.%Y.", "%d. %m. %Y.", "%d.%m.%y.", "%Y년 %m월 %d일"),
        *("%Y.%m.%d. 09:00", "%Y. %m. %d. 9:00:00", "%d.%m.%Y. 09:00:00", "%d. %B %Y"),
    ],
)
def test_date_spellings(spelling):
    days = [date(2023, 1, 2) + timedelta(17 * step) for step in range(30)]
    column, frame = typed(date=[*(day.strftime(spelling) for day in days), ""])
    assert frame.date[:-1].dt.date.tolist() == days
    assert pd.isna(frame.date.iloc[-1])
    assert column.note == (SHORT_YEARS if "%y" in spelling else None)


def test_years_of_two_digits_keep_births_in_order():
    _, frame = typed(born=["22.09.65", "13.01.41", "01.02.86", "29.02.04", "30.06.39"])
    assert frame.born.dt.year.tolist() == [1965, 1941, 1986, 2004, 2039]


@pytest.mark.parametrize("every", [2, 20])
def test_a_time_may_be_left_out(every):
    days = [datetime(2023, 1, 2, 9 * (at % every == 1)) + timedelta(17 * at) for at in range(60)]
    cells = [day.strftime("%m/%d/%Y %H:%M" if day.hour else "%m/%d/%Y") for day in days]
    assert typed(x=cells)[1].x.tolist() == days


@pytest.mark.parametrize(
    ("other", "price", "month"), [("25/01/2024", "1.5", 2), ("01/25/2024", "1,5", 1)]
)
def test_other_dates_in_the_file_settle_day_and_month(other, price, month):
    assert typed(x=["01/02/2024"], y=[other], price=[price])[1].x[0].month == month


def test_a_date_in_another_spelling_is_missing_and_noted():
    column, frame = typed(x=[*(f"01/{day}/2024" for day in range(10, 30)), "2024-02-01"])
    assert frame.x.isna().tolist() == [False] * 20 + [True]
    assert '"2024-02-01"' in column.note


@pytest.mark.parametrize(
    ("spellings", "note"),
    [
        (("01/{}/2024", "2024-01-{}"), "dates"),
        (("{}.5", "{},25"), "numbers"),
        (("{}.5kg", "{}.5g"), "numbers"),
    ],
)
def test_values_spelled_two_ways_are_not_dropped_as_a_key(spellings, note):
    column, _ = typed(x=[each.format(at) for at in range(10, 30) for each in spellings])
    assert column.kind == "text"
    assert f"These {note} are read as text" in column.note


def test_one_rare_date_settles_day_and_month():
    months = [f"01/{month:02}/{year}" for year in range(1990, 2020) for month in range(1, 13)]
    assert "month first" in typed(x=months)[0].note
    assert typed(x=[months[0], "25/01/1990", *months])[0].date_format == "%d/%m/%Y"


def test_spellings_of_a_category_are_one():
    _, frame = typed(x=["Café", "Café", " CAFÉ", "Cafe\u0301", "m", "M", "NA", " "])
    assert frame.x[:-1].tolist() == ["Café"] * 4 + ["m", "M", "NA"]
    assert frame.x.dtype == "category"
    assert pd.isna(frame.x.iloc[-1])


def test_keys_are_dropped_and_rows_kept():
    assert typed(id=["a1", "b2", "c3"])[1].shape == (3, 0)


def test_text_is_a_string_column_with_blanks_missing():
    _, frame = typed(x=["one two three", "", "four five six"])
    assert isinstance(frame.x.dtype, pd.StringDtype)
    assert frame.x.isna().tolist() == [False, True, False]
