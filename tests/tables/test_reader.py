import gzip
import io

import pytest

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, TooLarge
from rowcall.tables.formats import source
from rowcall.tables.reader import open_table
from tests.tables.reading import read

CLEAN = "name,amount,city,label\nZoë,00123,Köln,yes\nJosé,NA,Besançon,no\nAnn,7,Málaga,\n"
TABLE = [line.split(",") for line in CLEAN.splitlines()]


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line break": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "title": "Customers\n\n" + CLEAN,
    "title with a comma": "Customers, 2024\n" + CLEAN.replace(",", ";"),
    "padded titles": "Customers,,,\nExported,2024-01-05,,\n,,,\n" + CLEAN,
    "account details": "Account,1,EUR\nOwner,Jo,Lee\n\n" + CLEAN,
    "titles as wide as the table": "Report,Sales,By,Jo\n\n" + CLEAN,
    "a dated title as wide as the table": "Exported:,2024-01-05,By:,Jo\n" + CLEAN,
    "padded names below wide titles": "Report,Sales,By,Jo\n\n" + CLEAN.replace(",", " , ", 3),
    "a bom below wide titles": "Report,Sales,By,Jo\n\n\ufeff" + CLEAN,
    "a bom and quotes below a title": "Customers\n\n" + CLEAN.replace("name", '\ufeff"name"'),
    "a bom inside quotes": CLEAN.replace("name", '"\ufeffname"'),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators below the header": CLEAN.replace("yes\n", "yes,\n"),
    "starts in column B": "".join("," + line for line in CLEAN.splitlines(keepends=True)),
    "blank last cell left off": CLEAN.replace("Málaga,", "Málaga"),
}


@pytest.mark.parametrize("preview", [False, True])
@pytest.mark.parametrize("how", SAVED)
def test_every_way_of_saving_gives_the_same_table(how, preview):
    table, reader = read(SAVED[how], preview)
    assert table == TABLE
    assert read(SAVED[how], **reader.options.model_dump())[0] == TABLE


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('a,b\n"x\r\n\ny"," ""q"", "\n', [["a", "b"], ["x\r\n\ny", ' "q", ']]),
        ("a;b\n1,5;2,5\n3,5;4,5\n", [["a", "b"], ["1,5", "2,5"], ["3,5", "4,5"]]),
        (
            'a\tb\n"Hi" she said\t1\n5" nail\t2\n',
            [["a", "b"], ['"Hi" she said', "1"], ['5" nail', "2"]],
        ),
        ('a, b\n1, "Lee, Jo"\n2, Ann\n', [["a", "b"], ["1", "Lee, Jo"], ["2", "Ann"]]),
        ("text\nHi, you\nplain\na, b, c\n", [["text"], ["Hi, you"], ["plain"], ["a, b, c"]]),
        ("name\nLee, Jo\nRoe, Al\nPoe, Ed\n", [["name"], ["Lee, Jo"], ["Roe, Al"], ["Poe, Ed"]]),
        (
            "text\nno,thanks\nyes,please\nok,go\n",
            [["text"], ["no,thanks"], ["yes,please"], ["ok,go"]],
        ),
        (
            "text\nIt is; we came\nSo it; he left\n",
            [["text"], ["It is; we came"], ["So it; he left"]],
        ),
        ("price\n1,5\n2,5\n3,5\n", [["price"], ["1,5"], ["2,5"], ["3,5"]]),
        ('text\n"a, b"\n"c\nd"\n', [["text"], ["a, b"], ["c\nd"]]),
        ("My notes\n\ntext\nfirst one\n", [["text"], ["first one"]]),
        (",text\n0,a\n1,b\n", [["column_1", "text"], ["0", "a"], ["1", "b"]]),
        ("text,label\na,\nb,\n", [["text", "label"], ["a", ""], ["b", ""]]),
        ("text,\na,x\nb,y\nc,x\n", [["text", "column_2"], ["a", "x"], ["b", "y"], ["c", "x"]]),
        ("a,a,,a_2\n1,2,3,4\n", [["a", "a_3", "column_3", "a_2"], ["1", "2", "3", "4"]]),
        ('a,b\n";","\r0;\r"\n', [["a", "b"], [";", "\r0;\r"]]),
        (",\nx,1.5\ny,2\n", [["column_1", "column_2"], ["x", "1.5"], ["y", "2"]]),
        ('a,"b|\nc|\nd"\n1,"x|y"\n', [["a", "b|\nc|\nd"], ["1", "x|y"]]),
        (",\na,b\nx,1.5\n", [["a", "b"], ["x", "1.5"]]),
        ('text\nx\n""\n\ny\n', [["text"], ["x"], [""], ["y"]]),
        ("text\nx\n\n \ny\nz\n\n\n", [["text"], ["x"], [""], [""], ["y"], ["z"]]),
        ("age\n\n31\n42\n", [["age"], [""], ["31"], ["42"]]),
        ("text\r\r\nx\r\r\ny\r\r\n", [["text"], ["x"], ["y"]]),
        ("a,b\n\nx,y\nz,w\n", [["a", "b"], ["x", "y"], ["z", "w"]]),
        ("a,b\nx,y\n\nz,w\nq,r\n", [["a", "b"], ["x", "y"], ["z", "w"], ["q", "r"]]),
    ],
)
def test_awkward_files(content, expected):
    table, reader = read(content)
    assert table == expected
    assert read(content, **reader.options.model_dump())[0] == expected


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (SAVED["title"], 'Set aside above the rows: line 1 ("Customers")'),
        (CLEAN + "\n\n", "Empty rows were skipped: 2, the first on line 5"),
        (SAVED["blank last cell left off"], "blank last cells: 1, the first on line 4"),
        ("Ann Lee,Bonn\nJo Roe,Ulm\nAl Poe,Kiel\n", "Line 1 was read as the column names"),
        ("a,a\n1,2\n", '"a_2"'),
        ("1,2,x\n3,4,y\n", "No line was read as a header, so line 1 is the first row"),
        ("a,b\nkg,m\n" + "1,2\n" * 5, 'above the rows: line 2 ("kg | m")'),
        (CLEAN + "Total,130,,\n", 'below the rows: line 5 ("Total | 130")'),
        (CLEAN + "\ufeff" + CLEAN, "repeat the header were set aside: 1, the first on line 5"),
        ("p,q\nx,y\np,q\nz,w\n", "repeat the header were kept: 1, the first on line 3"),
        ("text\nx\n\ny\n", "kept as rows with a blank cell: 1, the first on line 3"),
    ],
)
def test_notes_say_what_was_done(content, note):
    (found,) = read(content)[1].notes
    assert note in found


@pytest.mark.parametrize(
    "content", ["id,text,urgent\n1,a,urgent\n2,b,\n", "land,2023,2024\nPeru,1,2\nMali,3,4\n"]
)
def test_a_header_is_not_doubted_for_one_value_or_for_years(content):
    assert read(content)[1].notes == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("a,b\n\n", "no rows"),
        ('a,b\n1,2\n3,"x\n4,y\n', "Line 3 opens a quote"),
        ('a,b\n"1\n1",2\n3,"x\n4,"y"\n', "Line 4 has a quote"),
        ('a\tb\n1\t"x"\n2\t"y\n3\t"z"\n', "Line 3 has a quote"),
        (CLEAN + "Bo,1,2,Rome,no\n", "Line 5 has 5 cells"),
        ("a,b\n1,2,3\n4,5,6\n", "Line 2 has 3 cells"),
        (CLEAN + "Bo,Rome,no\n", "Line 5 has only 3 of 4"),
        (CLEAN + "Bo,5,no\n", "Line 5 has only 3 of 4"),
        (CLEAN + "3 rows\n" + CLEAN[23:], "Line 5 has only 1 of 4"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        (b"PK\x03\x04rest", "xlsx"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"%PDF-1.7", "PDF"),
        ("```csv\na,b\nx,y\n```\n", "Line 1 is a code fence"),
        ("Customers\n\nname,amount\n", "no rows"),
        ("Our customers\nname;amount;city\n", "no rows"),
        ("Customers,,\n,,\nname,amount,city\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "binary"),
    ],
)
def test_faults_name_their_line_and_cause(content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "utf-8"}, "Line 2 is not utf-8"),
        ({"encoding": "utf-16"}, "Line 1 is not utf-16"),
        ({"encoding": "klingon"}, "no encoding"),
        ({"encoding": "zlib"}, "no encoding"),
        ({"separator": '"'}, "cannot separate"),
        ({"header_line": 9}, "empty from line 9"),
        ({"header_line": 10**9}, "within the first"),
    ],
)
def test_impossible_options(options, message):
    with pytest.raises(InvalidInput, match=message):
        read(SAVED["cp1252"], **options)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file(encoding):
    content = "a,b\n" + ("x" * 300 + ",y\n") * 1000 + "Café Müller – 5 €,y\n"
    assert read(content.encode(encoding))[0][-1] == ["Café Müller – 5 €", "y"]


@pytest.mark.parametrize("cut", [1000, 1001, 1002])
def test_a_preview_may_end_inside_a_character(monkeypatch, cut):
    monkeypatch.setattr(source, "PREVIEW_BYTES", cut)
    content = gzip.compress(("a,b\n" + "東京都,大阪府\n" * 200).encode())
    assert read(content, preview=True)[0][1] == ["東京都", "大阪府"]


@pytest.mark.parametrize(
    ("limit", "content", "fits"),
    [
        ("MAX_ROWS", "a,b\n" + "1,2\n" * 50, 50),
        ("MAX_COLUMNS", "a,b,c\n1,2,3\n", 3),
        ("MAX_FILE_BYTES", "a,b\n1,2\n", 8),
        ("MAX_FILE_BYTES", gzip.compress(b"a,b\n" + b"1,2\n" * 99), 400),
        ("MAX_CELL_BYTES", "a,b\n" + "é" * 20 + ",2\n", 40),
        ("MAX_ROW_BYTES", 'a,b\n"1\n1","2\n2"\n', 12),
    ],
)
def test_limits_are_exact(monkeypatch, limit, content, fits):
    monkeypatch.setattr(limits, limit, fits)
    read(content)
    monkeypatch.setattr(limits, limit, fits - 1)
    with pytest.raises(TooLarge):
        read(content)


def test_a_huge_cell_names_its_line():
    with pytest.raises(TooLarge, match="Line 3 has a cell of more than 1 MB"):
        read("a,b\n1,2\n3," + "x" * (limits.MAX_CELL_BYTES + 1))


def test_batches_are_bounded_and_progress_rises():
    content = "a,b\n" + "1,2\n" * 1024 + ("x" * 100_000 + ",2\n") * 5
    with open_table(io.BytesIO(content.encode()), ReadOptions()) as reader:
        seen = [(batch.num_rows, reader.progress()) for batch in reader.batches()]
    rows, progress = zip(*seen, strict=True)
    assert rows == (512, 512, 2, 2, 1)
    assert progress[0] < progress[2] < progress[-1] == 1


def test_the_header_line_can_be_given_where_titles_look_like_rows():
    content = "By,Sales\nOn,May 3\n\ntext,label\na b,x\n"
    assert len(read(content)[0]) == 4
    assert read(content, header_line=4)[0] == [["text", "label"], ["a b", "x"]]
