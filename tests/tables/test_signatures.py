import bz2
import gzip
import io
import lzma
import pickle
import tarfile

import pandas as pd
import pyarrow as pa
import pytest

from rowcall.domain.errors import InvalidInput
from tests.tables.reading import read

CSV = b"a,b\n1,2\n"
TEXTS = [
    ("OFX", "OFXHEADER:100\nDATA:OFXSGML\n\n<OFX>\n"),
    ("OFX", '<?xml version="1.0"?>\n<?OFX OFXHEADER="200"?>\n<OFX>\n'),
    ("QIF", "!Type:CCard\nD1/5/24\nT-3.50\nPCafé\n^\n"),
    ("QIF", "!Account\nNSavings\nTBank\n^\n"),
    ("MT940", ":20:STARTUMS\n:25:1000/42\n:28C:1\n"),
    ("MT940", "{1:F01BANK}{2:O940}{4:\n:20:1\n:21:2\n:25:42\n"),
    ("BibTeX", "% Saved\n\n@article{lee2020,\n  title = {Moss},\n}\n"),
    ("BibTeX", "A library\nEXPORT DATE: 5 May\n\n@ARTICLE{Lee2020,\n\tauthor={Lee},\n}\n"),
    ("EndNote", "%0 Journal Article\n%A Lee, B\n%T Moss\n"),
    ("RefWorks", "RT Journal Article\nSR Electronic(1)\nA1 Lee,B\nT1 Moss\n"),
    ("Web of Science", "FN A library\nVR 1.0\nPT J\nAU Lee, B\nER\n"),
    ("PubMed", "1: Lee B. Moss. Wall Lett. 2020.\nPMID: 101.\n\n2: Lee B. Ivy. PMID: 102.\n"),
    ("vCard", "BEGIN:VCARD\nVERSION:3.0\nFN:Bo\nEND:VCARD\n"),
    ("iCalendar", "BEGIN:VCALENDAR\nPRODID:-//x\n"),
    ("RTF", "{\\rtf1\\ansi Hello}\n"),
    ("ARFF", "% Plants\n@RELATION plants\n\n@ATTRIBUTE height REAL\n"),
    ("SYLK", 'ID;PWXL;N;E\nP;PGeneral\nC;Y1;X1;K"a"\n'),
    ("SQL", "-- Saved\nCREATE TABLE plants (\n  name text\n);\n"),
    ("saved web page", "MIME-Version: 1.0\nContent-Type: multipart/related\n"),
    ("HTML", '<table border="1">\n<tr><td>a</td></tr>\n'),
    ("HTML", '<meta charset="utf-8"><table><tr><td>a</td></tr>\n'),
    ("XML", "<rows>\n  <row>a</row>\n</rows>\n"),
    ("code fence", "```csv\na,b\nx,y\n```\n"),
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("name", "text"), TEXTS)
def test_text_that_is_no_table_is_named(name, text, encoding):
    with pytest.raises(InvalidInput, match=name):
        read(("\n" + text).replace("\n", "\r\n").encode(encoding))


def tar():
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    return file.getvalue()


def stata(version):
    file = io.BytesIO()
    pd.DataFrame({"a": [1]}).to_stata(file, version=version)
    return file.getvalue()


BINARIES = [
    ("bzip2", bz2.compress(CSV)),
    ("xz", lzma.compress(CSV)),
    ("zstd", pa.compress(CSV, "zstd", asbytes=True)),
    ("tar", tar()),
    ("tar", gzip.compress(tar())),
    ("7z", b"7z\xbc\xaf\x27\x1c\0\4"),
    ("rar", b"Rar!\x1a\x07\1\0"),
    ("Stata", stata(114)),
    ("Stata", stata(118)),
    ("SPSS", b"$FL2@(#) SPSS DATA FILE"),
    ("SAS", b"HEADER RECORD*******LIBRARY HEADER RECORD"),
    ("pickle", pickle.dumps({"a": [1]})),
]


@pytest.mark.parametrize(("name", "content"), BINARIES, ids=[name for name, _ in BINARIES])
def test_other_binary_files_are_named(name, content):
    with pytest.raises(InvalidInput, match=name):
        read(content)


@pytest.mark.parametrize(
    "start",
    [
        *("TY - thanks a lot", "TY  - JOUR", "PMID- 12", "RT Good news", "BEGIN:VCARD", "BZh9"),
        *("!Account", "!Type:Bank", ":20:15 at the latest", "@ann{hi}", "%0 off today", "PT J"),
        *("OFXHEADER", "<3 you", "ID;Price", "TABLE", "Rar!"),
    ],
)
def test_a_table_or_a_list_that_starts_alike_is_read(start):
    listing = f"{start}\nThe parcel came late\nNo reply so far\n"
    assert read(listing, separator="\n", header_line=1)[0][0] == [start]
    assert read(f"{start},n\nx,1\ny,2\n", separator=",")[0][2] == ["y", "2"]


@pytest.mark.parametrize(
    ("encoding", "cell"),
    [
        ("cp1257", "Žydrūnė Šimkutė apmokėjo sąskaitą už šildymą"),
        ("cp1257", "Jānis Bērziņš samaksāja rēķinu par apkuri Liepājā"),
        ("cp1258", "Chuyê\u0309n tiê\u0300n điê\u0323n tháng năm cho công ty ơ\u0309 Hà Nô\u0323i"),
        ("cp1252", "Þórður á heima í Ísafirði"),
        ("cp1252", "A fatura não chegou a São João"),
        ("cp1250", "Příliš žluťoučký kůň"),
    ],
)
def test_code_pages_are_told_apart(encoding, cell):
    assert read(f"n,text\n1,{cell}\n".encode(encoding))[0][1] == ["1", cell]
