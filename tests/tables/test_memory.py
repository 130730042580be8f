"""Small files that unfold to far more than they weigh."""

import io
import re
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import TooLarge
from rowcall.tables.formats import source, workbook
from rowcall.tables.reader import open_table
from tests.tables import test_workbook
from tests.tables.reading import read

LONG = "x" * 30_000
TEXT = pa.string()


def sheet_of(rows):
    return test_workbook.workbook(lambda book: test_workbook.add_sheet(book, rows))


@pytest.fixture
def loaded(monkeypatch):
    """The number of rows in each sheet that is loaded."""
    rows, opened = [], workbook._opened

    def watch(file):
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        if "xl/worksheets/sheet1.xml" in ZipFile(file).namelist():
            rows.append(book.get_sheet_by_index(0, load_merged_cells=False).height)
        return opened(file)

    monkeypatch.setattr(workbook, "_opened", watch)
    return rows


def first_batch(content):
    with open_table(io.BytesIO(content), ReadOptions(), preview=True) as reader:
        return next(reader.batches())


def test_a_text_that_a_workbook_stores_once_counts_for_each_cell(monkeypatch, loaded):
    content = sheet_of([["text", "n"], *([LONG, at] for at in range(100))])
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 99 * len(LONG))
    with pytest.raises(TooLarge, match="unpacked"):
        read(content)
    assert loaded == []


def test_a_preview_loads_few_rows_of_a_repeated_text(loaded):
    batch = first_batch(sheet_of([["text", "n"], *([LONG, at] for at in range(3000))]))
    assert batch.to_pylist()[1] == {"text": LONG, "n": "1"}
    assert max(loaded) < 600


def test_a_preview_that_needs_more_rows_does_not_load_them_all(monkeypatch, loaded):
    monkeypatch.setattr(source, "PREVIEW_BYTES", 40_000)
    rows = [["a", "b"], *([f"x{at}", f"y{at % 7}"] for at in range(3000))]
    batch = first_batch(sheet_of(rows))
    assert [list(row.values()) for row in batch.to_pylist()] == rows[1:513]
    assert min(loaded) < 512 < max(loaded) < 1500


def test_a_text_that_parquet_stores_once_is_unfolded_a_few_rows_at_a_time():
    texts = pa.DictionaryArray.from_arrays([0] + [1] * 50_000, ["short", "x" * 500_000])
    file = io.BytesIO()
    pq.write_table(pa.table({"text": texts}), file, store_schema=False)
    before = pa.total_allocated_bytes()
    with open_table(file, ReadOptions(), preview=True) as reader:
        batches = reader.batches()
        assert next(batches).to_pylist() == [{"text": "short"}]
        assert pa.total_allocated_bytes() - before < 100e6


def lists_of(ends, items):
    file = io.BytesIO()
    column = pa.ListArray.from_arrays([0, *ends], items)
    pq.write_table(pa.table({"tags": column}), file, store_schema=False)
    return file


def repeated(count):
    return pa.DictionaryArray.from_arrays([0] + [1] * count, ["short", "x" * 400_000])


def test_a_text_repeated_inside_lists_is_unfolded_a_few_rows_at_a_time():
    file = lists_of(range(1, 2002, 2), repeated(2000))
    before = pa.total_allocated_bytes()
    with open_table(file, ReadOptions(), preview=True) as reader:
        batches = reader.batches()
        assert next(batches).to_pylist() == [{"tags": '["short"]'}]
        assert pa.total_allocated_bytes() - before < 100e6


@pytest.mark.parametrize(
    ("ends", "items", "place"),
    [
        ([1, 2, 500], repeated(499), "Row 3"),
        ([1, 2, 500], pa.StructArray.from_arrays([repeated(499)], ["text"]), "Row 3"),
        ([1, 2, 500_000], pa.repeat(7, 500_000), "Row 3"),
        ([500_000], pa.repeat(7, 500_000), "A row"),
    ],
)
def test_a_list_too_long_for_a_cell_is_refused_before_it_is_text(monkeypatch, ends, items, place):
    monkeypatch.delattr("rowcall.tables.formats.parquet._as_text")
    with pytest.raises(TooLarge, match=f"{place} has a cell"):
        read(lists_of(ends, items).getvalue())


def test_measuring_repeats_leaves_every_kind_of_parquet_text_as_it_is(monkeypatch):
    words = ["a", None, "bc"] * 4
    kinds = (pa.string(), pa.large_string(), pa.string_view(), pa.binary())
    columns = [pa.array(words, kind) for kind in kinds]
    columns += [pa.array(words).dictionary_encode(), pa.array([[word] for word in words])]
    columns += [pa.array([None] * 12, pa.string()), pa.array([{"b": word} for word in words])]
    columns += [
        pa.array([word and [(word, [1])] for word in words], pa.map_(TEXT, pa.list_(pa.int8()))),
        pa.array([[[word], None, []] for word in words], pa.large_list(pa.list_(TEXT))),
        pa.array([[word, word] for word in words], pa.list_(pa.string_view(), 2)),
    ]
    file = io.BytesIO()
    pq.write_table(pa.table(columns, ["a", "a", "a.b", *"cdefghij"]), file, row_group_size=5)
    expected = read(file.getvalue())[0]
    monkeypatch.setattr("rowcall.tables.formats.parquet._READ_BYTES", 300)
    assert read(file.getvalue())[0] == expected
    assert expected[3][:8] == [*["bc"] * 5, '["bc"]', "", '{"b": "bc"}']


@pytest.mark.parametrize("prefix", [b"", b"x:"])
def test_a_preview_finds_its_texts_among_those_of_other_sheets(prefix):
    def fill(book):
        test_workbook.add_sheet(book, [["other", "José"], ["more", " "]]).hide()
        test_workbook.add_sheet(book, test_workbook.TABLE).activate()

    file = io.BytesIO()
    with ZipFile(io.BytesIO(test_workbook.workbook(fill))) as old, ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(rb"(</?)(sst|si|t)\b", rb"\1%b\2" % prefix, old.read(name)))
    assert read(file.getvalue(), preview=True, sheet="Sheet2")[0] == test_workbook.TABLE
