"""Small files that unfold to far more than they weigh."""

import gzip
import io
import re
import sys
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import TooLarge
from rowcall.tables.formats import parquet, source
from rowcall.tables.formats.workbooks import xlsx
from rowcall.tables.kinds import profile_columns
from rowcall.tables.loading import load_table
from rowcall.tables.reader import open_table
from tests.tables import test_workbook
from tests.tables.reading import read

LONG = "x" * 30_000
TEXT = pa.string()
MB = 2**20
WATCHED = pa.proxy_memory_pool(pa.default_memory_pool())  # It must outlive what it allocates.
capped = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the cap")


def sheet_of(rows):
    return test_workbook.workbook(lambda book: test_workbook.add_sheet(book, rows))


@pytest.fixture
def loaded(monkeypatch):
    """The number of rows in each sheet that is loaded."""
    rows, opened = [], xlsx.opened

    def watch(file):
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        if "xl/worksheets/sheet1.xml" in ZipFile(file).namelist():
            rows.append(book.get_sheet_by_index(0, load_merged_cells=False).height)
        return opened(file)

    monkeypatch.setattr(xlsx, "opened", watch)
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


def parquet_of(column):
    file = io.BytesIO()
    pq.write_table(pa.table({"tags": column}), file, store_schema=False)
    return file


def lists_of(ends, items):
    return parquet_of(pa.ListArray.from_arrays([0, *ends], items))


def repeated(count):
    return pa.DictionaryArray.from_arrays([0] + [1] * count, ["short", "x" * 400_000])


@capped
@pytest.mark.parametrize(
    ("file", "first"),
    [
        (parquet_of(repeated(50_000)), "short"),
        (lists_of(range(1, 2002, 2), repeated(2000)), '["short"]'),
    ],
    ids=["flat", "lists"],
)
def test_a_text_that_parquet_stores_once_is_unfolded_a_few_rows_at_a_time(monkeypatch, file, first):
    monkeypatch.setattr(limits, "READER_BYTES", 100 * MB)
    head, findings = load_table(file, ReadOptions(), preview=True)
    assert (head["tags"][0].as_py(), findings.is_whole_file) == (first, False)


@capped
@pytest.mark.parametrize("cap", [24, 40, 64, 100])
def test_rows_that_meet_the_cap_are_read_again_with_none_lost_or_doubled(monkeypatch, cap):
    monkeypatch.setattr(limits, "READER_BYTES", cap * MB)
    texts = [*map(str, range(700)), "x" * 300_000, "last"]
    places = [*range(700), *[700] * 300, 701]
    before = pa.total_allocated_bytes()
    table, _ = load_table(parquet_of(pa.DictionaryArray.from_arrays(places, texts)), ReadOptions())
    assert pa.total_allocated_bytes() - before < MB
    assert [cell.as_py()[:9] for cell in table["tags"]] == [texts[at][:9] for at in places]


@capped
@pytest.mark.parametrize("preview", [False, True])
@pytest.mark.parametrize(
    ("ends", "items", "cause"),
    [
        ([1, 2, 500], repeated(499), "needs more memory"),
        ([1, 2, 500], pa.StructArray.from_arrays([repeated(499)], ["text"]), "needs more memory"),
        ([1, 2, 9], repeated(8), "Row 3 has a cell"),
        ([1, 2, 500_000], pa.repeat(7, 500_000), "Row 3 has a cell"),
        ([500_000], pa.repeat(7, 500_000), "Row 1 has a cell"),
    ],
)
def test_a_list_too_long_for_a_cell_is_refused(monkeypatch, ends, items, cause, preview):
    monkeypatch.setattr(limits, "READER_BYTES", 100 * MB)
    with pytest.raises(TooLarge, match=cause):
        load_table(lists_of(ends, items), ReadOptions(), preview=preview)


def many_row_groups():
    file = io.BytesIO()
    pq.write_table(pa.table({f"c{at}": range(500) for at in range(100)}), file, row_group_size=1)
    return file.getvalue()


def far_corner(book):
    sheet = test_workbook.add_sheet(book, [[f"c{at}" for at in range(50)], ["x"] * 50, ["y"] * 50])
    sheet.write_row(40_000, 0, ["z"] * 50)


@capped
@pytest.mark.parametrize(
    ("content", "rows"),
    [
        (lambda: parquet_of([f"{at}" + "y" * 500_000 for at in range(100)]).getvalue(), 100),
        (lambda: gzip.compress(("a,b\n😀,1\n" + f"{LONG},é\n" * 1500).encode(), 1), 1501),
        (lambda: b"[" + b",".join([b'{"a":1}'] * 200_000) + b"]", 200_000),
        (lambda: sheet_of([["text", "n"], *([LONG, at] for at in range(2000))]), 2000),
        (lambda: test_workbook.workbook(far_corner), 3),
        (many_row_groups, 500),
    ],
    ids=[
        "a long page",
        "an encoding",
        "a JSON array",
        "shared texts",
        "a sparse sheet",
        "a footer",
    ],
)
def test_the_cap_makes_room_for_what_a_format_holds_at_once(monkeypatch, content, rows):
    monkeypatch.setattr(limits, "READER_BYTES", 24 * MB)
    assert len(load_table(io.BytesIO(content()), ReadOptions())[0]) == rows


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_blank_cells_count_towards_the_size(monkeypatch, format):
    names, file = [f"c{at}" for at in range(100)], io.BytesIO()
    if format == "csv":
        file.write(f"{','.join(names)}\n{'a,' * 99}a\n".encode() + b"a,b\n" * 5000)
    else:
        pq.write_table(pa.table(dict.fromkeys(names, pa.nulls(5001, TEXT))), file)
    assert len(read(file.getvalue())[0]) == 5002
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(TooLarge, match="unpacked"):
        read(file.getvalue())


def test_kinds_are_judged_without_copying_long_cells():
    prose = pa.array(["a few words " * 40_000])
    keys = [f"{'k' * 100_000}{at}" for at in range(300)]
    table = pa.table({"text": pa.chunked_array([prose] * 300), "id": keys, "n": ["1.5"] * 300})
    usual = pa.default_memory_pool()
    pa.set_memory_pool(WATCHED)
    try:
        columns = profile_columns(table)
    finally:
        pa.set_memory_pool(usual)
    assert [column.kind for column in columns] == ["text", "key", "number"]
    assert 0 < WATCHED.max_memory() < 50 * MB


def test_reading_in_steps_leaves_every_kind_of_parquet_text_as_it_is(monkeypatch):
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
    monkeypatch.setattr(parquet, "_READ_BYTES", 300)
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
