import gzip

import pytest

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput, TooLarge
from tests.tables.reading import read

RIS = """\
TY  - JOUR
TI  - Moss on "north" walls
AU  - Müller, A
AU  - Lee, B
AB  - It grows
      slowly.

UK - not a tag.
KW  - moss
walls
KW  - shade
PY  - 2019///
T2  - Wall Letters
JO  - Wall Lett
VL  - 12
ER  -\x20

TY  - CONF
T1  - Lichen
N2  - It is two things.
A1  - Novák, C
Y1  - 2021/03/04
DO  - 10.1000/2
ER  -
"""
RECORDS = [
    {
        "title": 'Moss on "north" walls',
        "abstract": "It grows slowly. UK - not a tag.",
        "authors": "Müller, A; Lee, B",
        "year": "2019",
        "journal": "Wall Letters",
        "keywords": "moss; walls; shade",
        "type": "JOUR",
        "other": "JO: Wall Lett\nVL: 12",
    },
    {
        "title": "Lichen",
        "abstract": "It is two things.",
        "authors": "Novák, C",
        "year": "2021",
        "type": "CONF",
        "doi": "10.1000/2",
        "other": "Y1: 2021/03/04",
    },
]
NBIB = """
PMID- 101
OWN - NLM
DP  - 2020 Jan
TI  - Ferns in
      cellars.
LID - 10.1000/3 [doi]
FAU - Lee, Bo
AU  - Lee B
MH  - *Ferns

PMID- 102
OWN - NLM
TI  - Ivy.
"""


def records(content, **options):
    (names, *rows), reader = read(content, **options)
    return [{k: v for k, v in zip(names, row, strict=True) if v} for row in rows], reader


@pytest.mark.parametrize(
    "content",
    [
        RIS,
        RIS.replace("\n", "\r\n").encode("utf-8-sig"),
        RIS.replace("\n", "\r"),
        RIS.encode("utf-16"),
        RIS.encode("cp1252"),
        gzip.compress(RIS.encode()),
        RIS.replace("TY  -", "\ufeffTY  -"),
        RIS.replace("TY  -", "1.\nTY  -"),
        RIS.replace("TY  -", "Record #1 of 2\nTY  -"),
        RIS.replace("ER  - \n", ""),
    ],
    ids=range(10),
)
def test_ris_gives_a_row_for_each_record(content):
    found, reader = records(content, separator=";", header_line=2)
    assert (found, reader.format, reader.notes) == (RECORDS, "ris", [])


def test_tags_with_one_space_are_read_too():
    found, _ = records("TY - JOUR\nTI - Moss\nPY - 2019\nER -\n")
    assert found == [{"title": "Moss", "year": "2019", "type": "JOUR"}]


def test_lines_outside_the_records_are_set_aside():
    found, reader = records('Provider: A library\nContent: text/plain; charset="utf-8"\n\n' + RIS)
    assert (found, list(reader.set_aside)) == (RECORDS, [1, 2])
    assert "first on line 1" in reader.notes[0]


def test_a_file_that_is_cut_short_is_noted():
    found, reader = records(RIS.removesuffix("ER  -\n"))
    assert found == RECORDS
    assert "cut short" in reader.notes[0]


def test_pubmed_fills_the_same_columns():
    (first, second), reader = records(NBIB)
    assert (reader.format, reader.columns) == ("nbib", read(RIS)[1].columns)
    assert first == {
        "title": "Ferns in cellars.",
        "authors": "Lee, Bo",
        "year": "2020",
        "keywords": "*Ferns",
        "doi": "10.1000/3",
        "accession": "101",
        "other": "OWN: NLM\nDP: 2020 Jan\nLID: 10.1000/3 [doi]\nAU: Lee B",
    }
    assert second == {"title": "Ivy.", "accession": "102", "other": "OWN: NLM"}


def test_a_record_inside_a_csv_cell_stays_a_cell():
    record = "\nTY  - JOUR\nTI  - Moss\nER  - \n"
    table, reader = read(f'n,record\n1,"{record}"\n2,"{record}"\n')
    assert (reader.format, table[1]) == ("csv", ["1", record])


def test_a_wrong_encoding_names_its_line():
    with pytest.raises(InvalidInput, match="Line 3 is not utf-8"):
        read(RIS.encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(("limit", "fits"), [("MAX_ROWS", 6), ("MAX_CELL_BYTES", 32)])
def test_limits_hold(monkeypatch, limit, fits):
    monkeypatch.setattr(limits, limit, fits)
    read(RIS * 3)
    monkeypatch.setattr(limits, limit, fits - 1)
    with pytest.raises(TooLarge):
        read(RIS * 3)
