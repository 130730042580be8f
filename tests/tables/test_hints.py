import pandas as pd
import pyarrow as pa
import pytest

from rowcall.domain.columns import ColumnKind
from rowcall.tables.frame import typed_frame
from rowcall.tables.hints import cells_with_accents, column_warnings, spelling_conflict
from rowcall.tables.kinds import profile_columns


def warnings(labels, **columns):
    table = pa.table({"label": labels, **columns})
    return column_warnings(table, profile_columns(table), "label")


def test_keys_and_copies_of_the_label_are_named():
    rows = range(300)
    found = warnings(
        ["abc"[row % 3] if row < 200 else "" for row in rows],
        id=[f"T{row}" for row in rows],
        team=[f"team {row % 6}" for row in rows],
        closed=[str(row % 3) if row else "2" for row in rows],
        useful=[str(row % 3 if row % 7 else 0) for row in rows],
        twice=[f"the text number {row % 150}" for row in rows],
        constant=["x"] * 300,
    )
    assert found.keys() == {"id", "team", "closed"}
    assert "key" in found["id"]
    assert "gives the label away" in found["team"]


@pytest.mark.parametrize("labels", [["a", "b"] * 4, ["a"] * 100, ["a"] * 99 + ["b"], [""] * 9])
def test_few_labels_raise_no_alarm(labels):
    assert warnings(labels, copy=labels) == {}


POINTS, COMMAS = ["1.5", "2.25", "30"], ["1,5", "2,25", "30"]
US, ISO = ["12/31/2024", "01/02/2024"], ["2024-12-31", "2024-01-02"]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (POINTS, ["7", "3,5"], "3,5"),
        (POINTS, ["7"] * 90 + ["3,5"] * 10, "3,5"),
        (POINTS, ["2,125"], "2,125"),
        (COMMAS, ["3.5"], "3.5"),
        (COMMAS, ["2.125", "4"], "2.125"),
        (US, ["01/02/2024", "25/02/2024"], "25/02/2024"),
        (US, ISO, ISO[0]),
        (ISO, US, US[0]),
        (POINTS, ["1,200.50", "NA", "", "soon", "4"], None),
        (["950", "4000.5"], ["1,200"], None),
        (POINTS, ["2.5"] * 50 + ["3,5"], None),
        (COMMAS, ["7", "1.200,5"], None),
        (US, US * 30 + ["2024-01-01", "soon"], None),
        (ISO, ["2024-01-05 10:00", "tbd", ""], None),
    ],
)
def test_new_rows_must_be_spelled_like_the_old(old, new, named):
    found = spelling_conflict(pa.table({"x": new}), profile_columns(pa.table({"x": old})))
    assert found is None if named is None else f'"x" holds "{named}"' in found


@pytest.mark.parametrize(
    ("cells", "kind", "first"),
    [
        (["1.234,5", "ask", "2,5", "soon"], ColumnKind.NUMBER, 1234.5),
        (["0012", "0013", "0014"], ColumnKind.NUMBER, 12),
        (["soon", "ask"], ColumnKind.NUMBER, None),
        (["", ""], ColumnKind.NUMBER, None),
        (["01/02/2024", "ask", "25/02/2024", "soon"], ColumnKind.DATE, pd.Timestamp("2024-02-01")),
        (["20240105", "20231231"], ColumnKind.DATE, pd.Timestamp("2024-01-05")),
        (["1999", "2024"], ColumnKind.DATE, pd.Timestamp("1999-01-01")),
        (["soon", "ask"], ColumnKind.DATE, None),
        (["1", "2.5"], ColumnKind.CATEGORY, "1"),
    ],
)
def test_a_chosen_kind_gets_its_spelling_from_the_cells(cells, kind, first):
    table = pa.table({"x": cells})
    (column,) = profile_columns(table, {"x": kind})
    value = typed_frame(table, [column])["x"][0]
    assert column.kind is kind
    assert pd.isna(value) if first is None else value == first
    assert bool(column.quantiles) == (kind is ColumnKind.NUMBER and first is not None)


def test_accents_are_found_far_down_and_deep_in_a_cell():
    cells = ["plain"] * 3000 + ["Köln", "Köln again", "x" * 500 + " Šiauliai"]
    table = pa.table({"city": pa.chunked_array([cells[:512], cells[512:]])})

    assert cells_with_accents(table) == ["Köln", "x" * 19 + " Šiauliai"]
