"""Names the files that Rowcall does not read, so that none passes for a column of lines.

A text format is known by its structure, never by a first word: any sentence may start a list.
"""

import re
from collections.abc import Collection

from rowcall.domain.errors import InvalidInput

_BYTES = {
    "a PDF document": rb"%PDF-\d",
    "an Arrow file": rb"ARROW1\0",
    "a SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK.\0\0\0",
    "an Access database": rb"\0\x01\0\0Standard (Jet|ACE) DB",
    "a dBase file": rb"[\x03\x30\x83\x8b\xf5].[\x01-\x0c][\x01-\x1f].{8}\0\0.{18}\w{1,10}\0",
    "a workbook of Excel 4 or older": rb"\x09[\0\x02\x04][\x04\x06]\0",
    "an SPSS file": rb"\$FL[23]@\(#\)|.{40}ASCII SPSS PORT FILE",
    "a Stata file": rb"<stata_dta><header>|[\x6e-\x73][\x01\x02]\x01\0",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
    "an R data file": rb"(RD[AX][23]\n)?X\n\0\0\0",
    "an HDF5 file": rb"\x89HDF\r\n",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file, Platform",
    "a NumPy file": rb"\x93NUMPY",
    "a Python pickle": rb"\x80[\x02-\x05][\x95c\]}(]",
    "an Avro file": rb"Obj\x01",
    "a 7z archive": rb"7z\xbc\xaf\x27\x1c",
    "a rar archive": rb"Rar!\x1a\x07",
    "a bzip2 archive": rb"BZh\d1AY&SY",
    "an xz archive": rb"\xfd7zXZ\0",
    "a zstd archive": rb"\x28\xb5\x2f\xfd",
    "an lz4 archive": rb"\x04\x22\x4d\x18",
    "a tar archive": rb".{257}ustar(\x0000|  \0)",
}
_PREAMBLE = r'(?:[^"\n]*\n){0,8}?'  # With no quote, so what follows is not inside a cell.
# Matched after any blank lines, with \n for every line break. The first that fits counts.
_TEXTS = {
    "an OFX or QFX statement": r"OFXHEADER: ?\d+\s*DATA:|(<\?xml[^>]*>\s*)?(<\?OFX |<OFX>\s*<)",
    "a QIF statement": r"(?i:!(Type:[\w /]+|Account|Option:\w+|Clear:\w+)) *\n(.*\n){0,40}?\^",
    "an MT940 statement": _PREAMBLE + r"(\{.*)?:20:.*\n+(:21:.*\n+)?:25P?:",
    "a BAI2 statement": r"01,.*,\d{6},\d{4},.*/ *\n02,.*/ *\n03,",
    "a BibTeX file": _PREAMBLE + r"(?:(?:%.*|@(?i:comment|string|preamble)\b.*)?\n)*+"
    r"\s*@\w+ ?\{[^,\n]*,\s*[\w-]+\s*=",
    "an EndNote tagged file": r"%[0A-Z] \S.*\n%[0-9A-Z] \S.*\n(.*\n){0,9}?%[0-9A-Z] ",
    "a RefWorks tagged file": _PREAMBLE + r"RT [A-Z].*\n([A-Z][A-Z\d] .*\n){1,12}?(A1|T1) \S",
    "a Web of Science plain text file": r"(FN .*\nVR \d.*\n+)?PT [A-Z]\n[A-Z][A-Z\d] ",
    "PubMed's summary or abstract text": r'1[.:] (?s:[^"]*?)\sPMID: \d+(.*\n){1,4}?\n+2[.:] ',
    "a vCard file": r"(?i:BEGIN:VCARD *\n[\w.-]+[:;])",
    "an iCalendar file": r"(?i:BEGIN:VCALENDAR *\n[\w.-]+[:;])",
    "an RTF document": r"\{\\rtf\d",
    "an email or a saved web page": r"(From \S+ .*\d{4}\n)?([\w-]+:.*\n|[ \t].*\n)*?"
    r"(?i:MIME-Version): 1\.0",
    "an ARFF file": r"(?:(?:%.*)?\n)*+(?i:@relation\s.*\n(?:(?:%.*)?\n)*+\s*@attribute\s)",
    "a SYLK file": r"ID;P.*\n([A-Z]{1,2};.*\n)*?C;[XY]\d+;[XYK]",
    "a DIF file": r"TABLE\n0,1\n.*\nVECTORS\n",
    "a SQL dump": r"(?:(?:--.*|/\*.*|SET .*;|PRAGMA .*;|BEGIN TRANSACTION;|DROP .*;)?\n)*+"
    r"CREATE TABLE .*\(\n|--\n-- PostgreSQL database dump\n|-- (MySQL|MariaDB) dump \d",
    "a subtitle file": r"WEBVTT.*\n(.*\n){0,9}?[\d:.]+ --> |\d+\n[\d:,]+ --> \d",
    "an HTML or XML document": r"(?s:<!--.*?-->\s*)?"
    r"(?i:<\?xml\s|<!doctype\s|<(html|table)(\s[^>]*)?>\s*<)"
    r"|(?i:<(head|body|meta|style)\b[^>]*>(?s:.*?)<table[\s>])"
    r"|<[\w:]+\s+xmlns[:=]|<[\w:]+>\s*\n\s+<\w",
}
# What a zip or an old Office file is, by a part that it holds.
_PARTS = {
    "a Word document": ("word/document.xml", "WordDocument"),
    "a PowerPoint presentation": ("ppt/presentation.xml", "PowerPoint Document"),
    "a binary Excel workbook (xlsb)": ("xl/workbook.bin",),
    "an Apple Numbers, Pages or Keynote file": ("index/document.iwa", "index.zip"),
    "an Outlook message": ("__properties_version1.0",),
    "an OpenDocument or EPUB file other than a spreadsheet": ("mimetype",),
}


def unreadable_format(name: str) -> InvalidInput:
    # Whatever writes these can also write a format that is read.
    is_references = re.search("BibTeX|EndNote|RefWorks|Web of Science|PubMed", name)
    fix = "Export the references as RIS" if is_references else "Save the table as CSV or xlsx"
    if name.endswith("archive"):
        fix = "Unpack it, or pack the table as zip or gzip"
    return InvalidInput(f"This is {name}, which Rowcall does not read. {fix}.")


def check_bytes(start: bytes) -> None:
    for name, signature in _BYTES.items():
        if re.match(signature, start, re.DOTALL):
            raise unreadable_format(name)


def check_text(start: str) -> None:
    start = start.lstrip()
    if re.match(r"```\w*\n", start):
        raise InvalidInput("Line 1 is a code fence (```). Remove it, and the one at the end.")
    for name, signature in _TEXTS.items():
        if re.match(signature, start):
            raise unreadable_format(name)


def check_parts(held: Collection[str]) -> None:
    for name, parts in _PARTS.items():
        if any(part in held for part in parts):
            raise unreadable_format(name)
