import io
import re
import zipfile
from datetime import date, datetime, time, timedelta

import pytest
import xlsxwriter

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, TooLarge
from rowcall.tables.formats import source
from rowcall.tables.formats.workbooks import parts as workbook_parts
from rowcall.tables.reader import open_table
from tests.tables.reading import read

TABLE = [["name", "amount"], ["Zoë", "00123"], ["José", "7"]]


def workbook(fill):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        fill(book)
    return file.getvalue()


def add_sheet(book, rows, name=None, top=0, left=0):
    sheet = book.add_worksheet(name)
    for line, row in enumerate(rows):
        sheet.write_row(top + line, left, row)
    return sheet


def edited(content, pattern, replacement):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            new.writestr(name, re.sub(pattern, replacement, part) if "sheet1" in name else part)
    return file.getvalue()


def test_cells_keep_their_values():
    plain = {12: "12", 0.1234567890123456: "0.1234567890123456", 4e15: "4000000000000000"}
    timed = {
        date(2024, 1, 5): ("dd/mm/yy", "2024-01-05"),
        datetime(2024, 1, 5, 13, 30, 7): ("dd/mm/yy hh:mm", "2024-01-05 13:30:07"),
        time(13, 30): ("hh:mm", "13:30:00"),
        timedelta(hours=26, minutes=30): ("[h]:mm:ss", "26:30:00"),
    }

    def fill(book):
        sheet = add_sheet(book, [["value"], [True], *([value] for value in plain)])
        sheet.write_formula(5, 0, "=NA()", None, "#N/A")
        sheet.write_formula(6, 0, "=1+1", None, 2)
        for line, (value, (shown, _)) in enumerate(timed.items(), start=7):
            sheet.write_datetime(line, 0, value, book.add_format({"num_format": shown}))

    expected = ["value", "TRUE", *plain.values(), "#N/A", "2", *(t for _, t in timed.values())]
    assert read(workbook(fill))[0] == [[text] for text in expected]


@pytest.mark.parametrize(
    ("rows", "top", "left", "header_line"),
    [
        (TABLE, 3, 2, 4),
        ([["Customers"], [], *TABLE], 0, 0, 3),
        ([["Customers"], ["Exported", "2024-01-05"], [], *TABLE], 1, 1, 5),
        ([TABLE[0], TABLE[1], [], TABLE[2]], 0, 0, 1),
    ],
)
def test_the_table_is_found_on_its_sheet(rows, top, left, header_line):
    content = workbook(lambda book: add_sheet(book, rows, top=top, left=left))
    table, reader = read(content, separator='"', encoding="klingon")
    assert (table, reader.format, reader.options.header_line) == (TABLE, "xlsx", header_line)
    assert read(content, **reader.options.model_dump())[0] == TABLE


def test_the_first_visible_sheet_with_a_table_is_read_unless_another_is_named():
    def fill(book):
        book.add_worksheet("Empty")
        add_sheet(book, [["a"], ["b"], ["c"]], "Hidden").hide()
        add_sheet(book, [["Read me"]], "Cover")
        add_sheet(book, TABLE, "Q&A")

    content = workbook(fill)
    table, reader = read(content)
    assert (table, reader.sheets) == (TABLE, ["Empty", "Hidden", "Cover", "Q&A"])
    assert 'The sheet "Q&A" was read' in reader.notes[0]
    assert read(content, sheet="Hidden")[0] == [["a"], ["b"], ["c"]]
    for sheet, message in (("Empty", "is empty"), ("Other", 'Choose from "Empty"')):
        with pytest.raises(InvalidInput, match=message):
            read(content, sheet=sheet)


def test_a_far_cell_is_refused_before_loading_whatever_the_sheet_states():
    content = workbook(lambda book: add_sheet(book, TABLE).write("XFD5000", "x"))
    with pytest.raises(TooLarge, match="5,000 rows by 16,384 columns"):
        read(edited(content, rb"A1:XFD5000", b"A1:B3"))


def test_a_far_cell_that_only_has_a_style_is_harmless():
    def fill(book):
        add_sheet(book, TABLE).write_blank("XFD5000", None, book.add_format({"bold": True}))

    assert read(workbook(fill))[0] == TABLE


@pytest.mark.parametrize("chunk", [100, 10_000])
@pytest.mark.parametrize("left_out", [rb"nothing", rb' r="\w+"'])
def test_the_extent_is_measured_exactly(monkeypatch, left_out, chunk):
    content = edited(workbook(lambda book: add_sheet(book, TABLE)), left_out, b"")
    monkeypatch.setattr(workbook_parts, "_CHUNK_BYTES", chunk * 5)
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 6)
    assert read(content)[0] == TABLE
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 5)
    with pytest.raises(TooLarge):
        read(content)


def test_the_unpacked_size_counts(monkeypatch):
    content = workbook(lambda book: add_sheet(book, TABLE))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", len(content))
    with pytest.raises(TooLarge, match="unpacked"):
        read(content)


def test_a_preview_loads_only_the_start_until_more_is_asked_for(monkeypatch):
    rows = [["a", "b"], *([f"x{at}", str(at)] for at in range(3000))]
    content = workbook(lambda book: add_sheet(book, rows))
    monkeypatch.setattr(source, "PREVIEW_BYTES", 200_000)
    assert read(content, preview=True)[0] == rows
    broken = edited(content, rb'<c r="A3000"', b"</broken><c")
    with open_table(io.BytesIO(broken), ReadOptions(), preview=True) as reader:
        assert len(next(reader.batches())) == 512


def test_damage_is_named():
    with pytest.raises(InvalidInput, match="damaged"):
        read(workbook(lambda book: add_sheet(book, TABLE))[:-200])


@pytest.mark.parametrize("preview", [False, True])
@pytest.mark.parametrize(
    ("from_1904", "days", "shown", "text"),
    [
        (False, -18_260, "dd/mm/yyyy", "1850-01-01"),
        (False, -18_259.75, 22, "1850-01-01 06:00:00"),
        (False, 0, 14, "1899-12-30"),
        (False, 0, "h:mm AM/PM", "00:00:00"),
        (False, 0.5, '"day" hh:mm', "12:00:00"),
        (False, -(10**7), 14, "-10000000"),
        (True, -1, "mmm yy", "1903-12-31"),
        (True, -19_722, 14, "1850-01-01"),
        (True, 0, 14, "1904-01-01"),
        (True, 0.25, 22, "1904-01-01 06:00:00"),
        (True, -0.25, "[Red]hh:mm", "-6:00:00"),
    ],
)
def test_a_date_before_the_first_day_keeps_its_year(from_1904, days, shown, text, preview):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "date_1904": from_1904}) as book:
        sheet = add_sheet(book, [["n", "stored", "computed"], [-5]], top=1, left=2)
        style = book.add_format({"num_format": shown})
        sheet.write_number(2, 3, days, style)
        sheet.write_formula(2, 4, "=D3", style, days)
    assert read(file.getvalue(), preview)[0][1] == ["-5", text, text]


@pytest.mark.parametrize(
    ("stored", "text"),
    [(b"1850-03-04", "1850-03-04"), (b"1850-03-04T05:06:07", "1850-03-04 05:06:07")],
)
def test_a_date_that_is_stored_as_iso_text(stored, text):
    cell = b'<c r="B3" t="d"><v>%b</v></c>' % stored
    content = edited(workbook(lambda book: add_sheet(book, TABLE)), rb'<c r="B3".*?</c>', cell)
    assert read(content)[0][2] == ["José", text]


@pytest.mark.parametrize("preview", [False, True])
@pytest.mark.parametrize(
    ("cell", "noted"),
    [
        (b'<c r="B3"><f>1+1</f><v /></c>', True),
        (b'<c r="B3" s="0"><f>1+1</f></c>', True),
        (b'<c r="B3" t="str"><f>""</f><v></v></c>', False),
    ],
)
def test_a_formula_that_was_never_calculated_is_noted(cell, noted, preview):
    content = edited(workbook(lambda book: add_sheet(book, TABLE)), rb'<c r="B3".*?</c>', cell)
    table, reader = read(content, preview)
    assert table[2] == ["José", ""]
    assert ["first in B3" in note for note in reader.notes] == [True] * noted


@pytest.mark.parametrize(("cells", "noted"), [("A4:A5", True), ("A4:B4", False)])
def test_cells_merged_over_rows_are_noted(cells, noted):
    def fill(book):
        add_sheet(book, [*TABLE, ["", "8"], ["", "9"]]).merge_range(cells, "Ann")

    assert [cells in note for note in read(workbook(fill))[1].notes] == [True] * noted


@pytest.mark.parametrize("chunk", range(40, 60, 3))
def test_an_early_date_is_found_wherever_the_sheet_is_cut_into_pieces(monkeypatch, chunk):
    def fill(book):
        sheet, style = add_sheet(book, [["day"]]), book.add_format({"num_format": 14})
        for line in range(1, 80):
            sheet.write_formula(line, 0, "=-1", style, -1)

    monkeypatch.setattr(workbook_parts, "_CHUNK_BYTES", chunk * 9)
    assert read(workbook(fill))[0][1:] == [["1899-12-29"]] * 79
