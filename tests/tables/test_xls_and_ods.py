import io
import random
import sys
from contextlib import suppress

import pytest

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, TooLarge
from rowcall.tables.loading import load_table
from tests.tables.packing import compound, ods, xls
from tests.tables.reading import read
from tests.tables.test_workbook import TABLE

capped = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the cap")


def placed(rows, top=0, left=0):
    return {(top + y, left + x): cell for y, row in enumerate(rows) for x, cell in enumerate(row)}


def cell(text="", more='office:value-type="string"', times=1):
    repeats = f'table:number-columns-repeated="{times}"'
    return f"<table:table-cell {more} {repeats}><text:p>{text}</text:p></table:table-cell>"


def row(*cells, times=1):
    repeats = f'table:number-rows-repeated="{times}"'
    return f"<table:table-row {repeats}>{''.join(cells)}</table:table-row>"


def typed(kind, value):
    name = "value" if kind == "float" else f"{kind}-value"
    return cell("shown", f'office:value-type="{kind}" office:{name}="{value}"')


ROWS = "".join(row(*map(cell, each), cell(more="", times=16_000)) for each in TABLE)
BOOKS = {
    "xls": xls({"Cover": placed([["Read me"]]), "Rows": placed(TABLE, 2, 1)}),
    "ods": ods(
        {
            "Cover": row(cell("Read me")),
            "Rows": row(cell(more=""), times=2) + ROWS + row(cell(more=""), times=1_048_000),
        }
    ),
}


@pytest.mark.parametrize("preview", [False, True])
@pytest.mark.parametrize("format", BOOKS)
def test_the_table_is_found_as_in_xlsx(format, preview):
    table, reader = read(BOOKS[format], preview)
    assert (table, reader.format, reader.sheets) == (TABLE, format, ["Cover", "Rows"])
    assert (reader.options.sheet, reader.options.header_line) == ("Rows", 3)
    with pytest.raises(InvalidInput, match='Choose from "Cover", "Rows"'):
        read(BOOKS[format], sheet="Other")


@pytest.mark.parametrize(("from_1904", "shift"), [(False, 0), (True, 1462)])
def test_xls_cells_keep_their_values(from_1904, shift):
    cells = [12, -0.125, (45_296 - shift, 14), (-18_259.75 - shift, 22), (0.5, 20)]
    content = xls({"S": placed([list("abcde"), cells], 1, 2)}, from_1904)
    assert read(content)[0][1] == ["12", "-0.125", "2024-01-05", "1850-01-01 06:00:00", "12:00:00"]


def test_ods_cells_keep_their_values():
    cells = {
        typed("float", "12"): "12",
        typed("boolean", "true"): "TRUE",
        typed("date", "1850-03-04"): "1850-03-04",
        typed("date", "2024-01-05T13:30:07"): "2024-01-05 13:30:07",
        typed("time", "PT13H30M00S"): "13:30:00",
        typed("time", "PT26H30M00S"): "26:30:00",
        typed("time", "-PT06H00M00S"): "-6:00:00",
        cell("PT48H10M00S"): "PT48H10M00S",
        cell('a<text:s text:c="2"/>b'): "a  b",
    }
    content = ods({"S": row(cell("value")) + "".join(map(row, cells))})
    assert read(content)[0][1:] == [[text] for text in cells.values()]


def test_ods_cells_that_only_look_filled_are_noted():
    merged = cell("Ann", 'office:value-type="string" table:number-rows-spanned="2"')
    rows = row(merged, cell(more='table:formula="of:=1+1"')) + row(cell(more=""), cell("9"))
    notes = " ".join(read(ods({"S": ROWS + rows}))[1].notes)
    assert "such as A4:A5" in notes
    assert "first in B4" in notes


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"S": row(cell("x", times=2000), times=10**6)}, "1,000,000 rows by 2,000 columns"),
        ({"S": row(cell(more=""), times=10**9) + row(cell("x"))}, "spans more than"),
        ({name: row(cell("x", times=20), times=10**6) for name in "AB"}, "sheets before it"),
        ({"S": row(cell("x" * 30_000), times=10**5)}, "unpacked"),
        ({"S": row(cell('<text:s text:c="3000000000"/>'))}, "unpacked"),
        ({"S": row(typed("string", "x" * 30_000), times=10**5)}, "unpacked"),
    ],
)
def test_ods_repeats_are_refused_before_they_unfold(sheets, message):
    with pytest.raises(TooLarge, match=message):
        read(ods(sheets))


@pytest.mark.parametrize("format", BOOKS)
def test_the_limit_on_cells_holds(monkeypatch, format):
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 5)
    with pytest.raises(TooLarge, match="spans more than 5 cells"):
        read(BOOKS[format])


@capped
@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (ods({"S": ROWS + row(cell("x" * 500), cell("1"), times=100_000)}), 100_002),
        (ods({"S": ROWS + row(cell("x"), cell(more="", times=999), cell(more="")) * 2000}), 2002),
        (xls({"S": placed(TABLE), "Far": {(0, 0): "a", (65_535, 99): "z"}}), 2),
    ],
    ids=["repeated texts", "runs of blanks", "a sparse sheet"],
)
def test_the_cap_makes_room_for_a_whole_workbook(monkeypatch, content, rows):
    monkeypatch.setattr(limits, "READER_BYTES", 24 * 2**20)
    assert len(load_table(io.BytesIO(content), ReadOptions(header_line=1))[0]) == rows


@capped
def test_an_xls_sheet_far_wider_than_excel_allows_meets_the_cap():
    content = xls({"S": placed(TABLE) | {(65_000, 65_000): "z"}})
    with pytest.raises(InvalidInput, match=r"more memory|damaged"):
        load_table(io.BytesIO(content), ReadOptions())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (xls({"S": placed(TABLE)}, locked=True), "password"),
        (compound("EncryptedPackage", b"secret"), "password"),
        (ods({"S": ROWS}, "<manifest:encryption-data/>"), "password"),
        (compound("WordDocument", b"Dear Ann"), "Word document"),
        (compound("PowerPoint Document", b"Slides"), "PowerPoint"),
        (BOOKS["xls"][:1200], "damaged"),
        (ods({"S": ROWS + "<table:table-row>"}), "damaged"),
        (ods({"S": ROWS + row(cell("Bo"), cell("5", more=""))}), "no type, the first in B4"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_is_named(content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


@capped
def test_a_damaged_xls_file_gives_a_table_or_a_plain_error():
    rng = random.Random(0)
    for _ in range(25):
        content = bytearray(BOOKS["xls"])
        for _ in range(8):
            content[rng.randrange(8, 2400)] = rng.randrange(256)
        with suppress(InvalidInput):
            assert len(load_table(io.BytesIO(content), ReadOptions())[0])
