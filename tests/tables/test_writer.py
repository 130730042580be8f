import csv
import io
import json
import zipfile
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from rowcall.domain.errors import InvalidInput
from rowcall.tables import writer
from rowcall.tables.formats.workbooks import writer as workbook_writer
from rowcall.tables.writer import ExportFormat, check_export, write_table
from tests.tables.reading import read, written


def cells(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\r=1", " =1", "-1+A1"])
def test_formulas_are_guarded_unless_raw(text):
    table = pa.table({text: [text]})
    assert cells(written(table)) == [["'" + text]] * 2
    assert cells(written(table, raw=True)) == [[text]] * 2


@pytest.mark.parametrize("text", ["-12,50", "-1.5e3", "+7", "-$1,200.00", "-5 %", "-", "a=b"])
def test_numbers_and_plain_text_are_left_alone(text):
    assert cells(written(pa.table({"a": [text]}))) == [["a"], [text]]


@pytest.mark.parametrize("text", ["+44 20 7946 0958", "-3.18 CNY", "-AED3", "-3.50 DR"])
def test_the_guard_does_not_follow_what_is_read_as_a_number(text):
    assert cells(written(pa.table({"a": [text]}))) == [["a"], ["'" + text]]


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_a_byte_order_mark_changes_nothing_else(encoding):
    table = pa.table({"name, first": ["Zoë", "+44 20 7946 0958"], "n": ["1", "2"]})
    pieces = write_table(ExportFormat.CSV, table.schema, table.to_batches(1), raw=True, bom=True)
    content = b"".join(pieces)
    assert content == b"\xef\xbb\xbf" + written(table, raw=True)
    rows = [["name, first", "n"], ["Zoë", "1"], ["+44 20 7946 0958", "2"]]
    assert read(content, encoding=encoding)[0] == rows


def test_nulls_floats_and_minimal_quotes():
    table = pa.table({"a": ["x;=1", "é"], "label": [None, "y"], "confidence": [0.25, None]})
    assert written(table).decode() == 'a,label,confidence\r\n"x;=1",,0.25\r\né,y,\r\n'


TEXTS = ["=1+1", "{=A1}", "00123", "mailto:a", " a\r\n\x00\x1b ", "_x0041_x0042_", "<r>&amp;</r>"]
MIXED = pa.table({"text": [*TEXTS, None], "confidence": [0.1 + 0.2] * 7 + [None]})


def test_a_workbook_holds_text_as_text_and_floats_as_numbers():
    content = io.BytesIO(written(MIXED.take([7, *range(7)]), ExportFormat.XLSX))
    rows = (
        CalamineWorkbook.from_filelike(content)
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )
    assert rows == [["text", "confidence"], ["", ""], *([text, 0.1 + 0.2] for text in TEXTS)]
    sheet = ElementTree.fromstring(zipfile.ZipFile(content).read("xl/worksheets/sheet1.xml"))
    tags = {element.tag.rpartition("}")[2] for element in sheet.iter()}
    assert tags == {"worksheet", "sheetData", "row", "c", "is", "t", "v"}


def test_parquet_and_json_lines_keep_types_and_nulls():
    assert pq.read_table(io.BytesIO(written(MIXED, ExportFormat.PARQUET))) == MIXED
    lines = written(MIXED, ExportFormat.JSONL).decode().splitlines()
    assert list(map(json.loads, lines)) == MIXED.to_pylist()


@pytest.mark.parametrize("format", ExportFormat)
def test_bytes_leave_before_the_last_batch_is_taken(format, monkeypatch):
    monkeypatch.setattr(writer, "_ROW_GROUP_BYTES", 1000)
    table = pa.table({"a": [str(number**3) for number in range(40_000)]})
    pieces = list(write_table(format, table.schema, table.to_batches(2000)))
    assert max(map(len, pieces)) < sum(map(len, pieces)) / 4
    assert read(b"".join(pieces))[0][1:] == [[cell] for cell in table["a"].to_pylist()]


@pytest.mark.parametrize("format", ExportFormat)
def test_an_export_of_no_rows_is_a_whole_file(format):
    with pytest.raises(InvalidInput, match=r"no rows|empty"):
        read(written(MIXED.slice(0, 0), format))


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        (1_048_576, {"a": ["x"]}, "1,048,575 rows"),
        (1, {str(at): ["x"] for at in range(16_385)}, "16,384 columns"),
        (2, {"a": ["é" * 32_767, "x" * 32_768]}, '"a" in row 2'),
        (1, {"a": ["😀" * 16_384]}, "32,767 characters"),
    ],
)
def test_what_a_workbook_cannot_hold_is_refused(rows, columns, message):
    batches = iter([pa.record_batch(columns)])
    check_export(ExportFormat.CSV, rows, batches)
    with pytest.raises(InvalidInput, match=message):
        check_export(ExportFormat.XLSX, rows, batches)


def test_a_sheet_too_large_to_pack_is_refused_before_it_is_written(monkeypatch):
    table = pa.concat_tables([MIXED] * 20)
    sheet = zipfile.ZipFile(io.BytesIO(written(table, ExportFormat.XLSX))).filelist[-1]
    monkeypatch.setattr(workbook_writer, "_MOST_SHEET_BYTES", sheet.file_size * 3)
    check_export(ExportFormat.XLSX, len(table), table.to_batches())
    monkeypatch.setattr(workbook_writer, "_MOST_SHEET_BYTES", sheet.file_size - 1)
    with pytest.raises(InvalidInput, match="unpacked"):
        check_export(ExportFormat.XLSX, len(table), table.to_batches())


@st.composite
def tables(draw, blank_rows):
    pieces = [*',;|\t"\r\n =-01a<&\\{[:\x01', "é", "東", "😀", "_x000D_", "\u2028"]
    text = st.lists(st.sampled_from(pieces), max_size=8).map("".join)
    name = text.map(str.strip).filter(bool)
    names = draw(st.lists(name, min_size=1, max_size=5, unique=True))
    row = st.lists(text, min_size=len(names), max_size=len(names))
    row = row.filter(lambda row: blank_rows or "".join(row).strip())
    rows = draw(st.lists(row, min_size=1, max_size=8))
    return [names, *rows]


@pytest.mark.parametrize("format", ExportFormat)
@settings(derandomize=True, deadline=None, max_examples=150)
@given(data=st.data())
def test_any_table_survives_writing_and_reading(format, data):
    names, *rows = data.draw(tables(format in (ExportFormat.PARQUET, ExportFormat.JSONL)))
    table = pa.table(list(zip(*rows, strict=True)), names=names)
    content = written(table, format, raw=True)
    # A CSV file that is dense with control characters looks binary, and needs its encoding given.
    encoding = "utf-8" if b"\x01" in content else None
    # Names made of stray marks are no surer a header than the rows below them.
    assert read(content, encoding=encoding, header_line=1, every_line=True)[0] == [names, *rows]
