import gzip
import zipfile

import pytest

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput, TooLarge
from tests.tables.packing import zipped
from tests.tables.reading import read
from tests.tables.test_parquet_and_json import parquet
from tests.tables.test_workbook import TABLE, add_sheet, workbook
from tests.tables.test_xls_and_ods import BOOKS

CSV = "name,amount\nZoë,00123\nJosé,7\n"
TABLES = BOOKS | {
    "csv": CSV.encode("cp1252"),
    "jsonl": b'{"name": "Zo\\u00eb", "amount": "00123"}\n{"name": "Jos\\u00e9", "amount": 7}',
    "parquet": parquet({"name": ["Zoë", "José"], "amount": ["00123", "7"]}),
    "xlsx": workbook(lambda book: add_sheet(book, TABLE)),
}
PACKINGS = {
    "zip": lambda content: zipped({"rows": content}),
    "stored": lambda content: zipped({"rows": content}, zipfile.ZIP_STORED),
    "gzip": gzip.compress,
    "gzip in a zip": lambda content: zipped({"rows.gz": gzip.compress(content)}),
}


@pytest.mark.parametrize("preview", [False, True])
@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("format", TABLES)
def test_a_packed_table_reads_as_it_does_alone(format, packing, preview):
    table, reader = read(PACKINGS[packing](TABLES[format]), preview)
    assert (table, reader.format) == (TABLE, format)
    assert reader.notes == read(TABLES[format])[1].notes


def test_litter_is_ignored_and_documents_are_named():
    litter = dict.fromkeys(["out/", "__MACOSX/out/._a.csv", "out/.DS_Store", "Thumbs.db"], "")
    table, reader = read(zipped(litter | {"README.txt": "Hi", "out/a.csv": CSV, "key.pdf": ""}))
    assert table == TABLE
    assert reader.notes == [
        '"out/a.csv" was read. The zip file also holds "README.txt", "key.pdf".'
    ]


def with_password(content):
    at = content.index(b"PK\x01\x02") + 8
    return content[:at] + b"\x01" + content[at + 1 :]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": CSV, "notes.txt": CSV}), 'several files: "a.csv", "notes.txt"'),
        (zipped({"a.csv": CSV, "license.csv": CSV}), "several files"),
        (zipped({}), "holds no table"),
        (zipped({"report.pdf": "%PDF-1.7"}), 'no table, only "report.pdf"'),
        (zipped({"bank.qif": "!Type:Bank\nD1/5/24\nT-3.50\n^\n"}), "QIF"),
        (with_password(zipped({"a.csv": CSV})), "password"),
        (zipped({"a.csv": CSV})[:-30], "damaged"),
        (zipped({"a.csv": CSV}, zipfile.ZIP_STORED).replace(b"00123", b"00124"), "damaged"),
        (zipped({"a.csv": CSV}, zipfile.ZIP_BZIP2), "other than Deflate"),
        (zipped({"a": zipped({"b": zipped({"c": CSV})})}), "several times over"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "Word document"),
        (zipped({"ppt/presentation.xml": ""}), "PowerPoint"),
        (zipped({"Index/Document.iwa": "", "preview.jpg": ""}), "Apple Numbers"),
        (zipped({"xl/workbook.bin": ""}), "xlsb"),
        (zipped({"mimetype": "application/vnd.oasis.opendocument.text"}), "OpenDocument"),
    ],
    ids=range(15),
)
def test_what_cannot_be_read_is_named(content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


@pytest.mark.parametrize("preview", [False, True])
def test_the_unpacked_size_counts(monkeypatch, preview):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    with pytest.raises(TooLarge, match="unpacked"):
        read(zipped({"a.csv": "a,b\n" + "1,2\n" * 250}), preview)
