"""Reads the tagged references of RIS and of PubMed (MEDLINE), one row for each."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.tables.formats import base, source

# The same for every file, so that a later search from another provider fits the project.
_COLUMNS = [
    *("title", "abstract", "authors", "year", "journal", "keywords", "type", "language"),
    *("doi", "url", "accession", "notes", "other"),
]
_MOST_SET_ASIDE = 100
# What a provider writes above the first record. With no quote, it is not the start of a CSV cell.
_PREAMBLE = r'(?:(?:[^"\n]|"[^"\n]*")*+\n){0,40}?'
_NUMBERING = re.compile(r"(?i)<?(record )?#?\d+\.?( of \d+)?\s*>?")

# By tag, in the order of the file.
_Fields = dict[str, list[str]]


@dataclass(frozen=True)
class Tagging:
    format: str
    start: str
    """Matches the first record."""
    line: re.Pattern[str]
    first_tags: tuple[str, ...]
    """The first of them that a record has starts the next record when it comes again."""
    last_tag: str | None
    tags: str
    """For each column but the last, its tags. The first that a record has fills the column."""


_RIS_TAGS = "TI T1 CT BT, AB N2, AU A1, PY Y1 DA, JF T2 JO JA J2, KW, TY, LA, DO, UR, AN, N1"
_TAGGINGS = [
    Tagging(
        "ris",
        r"TY  -.*\n+(?!TY)[A-Z][A-Z\d]  -",
        re.compile(r"([A-Z][A-Z\d])  -(.*)"),
        ("TY",),
        "ER",
        _RIS_TAGS,
    ),
    Tagging(  # Spaced otherwise, as after a way through a web page.
        "ris",
        r"TY[ \t\xa0]+- ?[A-Za-z]+ *\n+(?:[A-Z][A-Z\d][ \t\xa0]+-.*\n+){2}",
        re.compile(r"([A-Z][A-Z\d])[ \t\xa0]+-(?!\S)(.*)"),
        ("TY",),
        "ER",
        _RIS_TAGS,
    ),
    Tagging(
        "nbib",
        r"(?:PMID- *\d+|OWN - \w+) *\n+(?!PMID)(?=.{4}- )[A-Z]+ *- ",
        re.compile(r"(?=.{4}-)([A-Z][A-Z\d]+) *-(.*)"),
        ("PMID", "OWN"),
        None,
        "TI BTI, AB OAB, FAU AU CN, DP, JT TA, OT MH, PT, LA, DOI, URL, PMID, GN",
    ),
]


def tagging_of(start: str) -> Tagging | None:
    return next((each for each in _TAGGINGS if re.match(_PREAMBLE + each.start, start)), None)


class ReferenceReader(base.TableReader):
    def __init__(self, text: io.TextIOWrapper, size: int, tagging: Tagging) -> None:
        super().__init__()
        self._text, self._size, self._tagging = text, size, tagging
        self._tags = dict(zip(_COLUMNS, map(str.split, tagging.tags.split(",")), strict=False))
        self.format, self.columns = tagging.format, list(_COLUMNS)
        self.options = ReadOptions(encoding=text.encoding)
        text.seek(0)

    def progress(self) -> float:
        return source.share_read(self._text, self._size)

    def batches(self) -> Iterator[pa.RecordBatch]:
        with source.explaining_damage():
            yield from base.batched(self._rows(), self.schema)

    def _rows(self) -> Iterator[base.SizedRow]:
        for count, (line, fields) in enumerate(self._records(), start=1):
            base.check_rows(count)
            cells = self._cells(fields)
            sizes = [len(cell.encode()) for cell in cells]
            base.check_row(f"The record on line {line}", sizes)
            yield sum(sizes), cells

    def _cells(self, fields: _Fields) -> list[str]:
        """What no column takes, or takes only in part, goes into the last one."""
        for identifier in fields.get("LID", []) + fields.get("AID", []):
            if identifier.endswith(" [doi]"):
                fields["DOI"] = [identifier.removesuffix(" [doi]")]
        values = {tag: "; ".join(filter(None, items)) for tag, items in fields.items()}
        cells = []
        for column, tags in self._tags.items():
            cell = next(filter(None, map(values.get, tags)), "")
            if column == "year":
                cell = year[0] if (year := re.search(r"\d{4}", cell)) else ""
            cells.append(cell)
            for tag in tags:
                if values.get(tag, "").rstrip("/") == cell.rstrip("/"):
                    values.pop(tag, None)
        return [*cells, "\n".join(f"{tag}: {value}" for tag, value in values.items() if value)]

    def _records(self) -> Iterator[tuple[int, _Fields]]:
        tagging = self._tagging
        fields: _Fields = {}
        tag, first, size, strays = "", 0, 0, 0
        for number, line in self._lines():
            found = tagging.line.match(line)
            if found and found[1] == next(filter(fields.get, tagging.first_tags), None):
                yield first, fields
                fields = {}
            if not fields:
                first, size = number, 0
            if (size := size + len(line)) > limits.MAX_CELL_BYTES * len(_COLUMNS):
                base.check_row(f"The record on line {first}", [size])
            if found and found[1] == tagging.last_tag:
                if fields:
                    yield first, fields
                fields = {}
            elif found:
                fields.setdefault(tag := found[1], []).append(found[2].strip())
            elif fields and tag in ("KW", "UR") and not line[0].isspace():  # One on each line.
                fields[tag].append(line)
            elif fields:
                fields[tag][-1] = f"{fields[tag][-1]} {line.strip()}".lstrip()
            elif not _NUMBERING.fullmatch(line.strip()):
                self._set_line_aside(number, line, strays := strays + 1)
        if fields:
            yield first, fields
            if tagging.last_tag:
                self._note(f"The last record has no {tagging.last_tag} line. It may be cut short.")

    def _set_line_aside(self, number: int, line: str, count: int) -> None:
        base.check_rows(count)
        if count == 1:
            note = f"Lines outside the records were skipped, the first on line {number}."
            self._note_set_aside(note)
        if count <= _MOST_SET_ASIDE:
            self.set_aside[number] = line.strip()

    def _lines(self) -> Iterator[tuple[int, str]]:
        """Those that hold something, with their numbers."""
        self._text.seek(0)
        number = blank = 0
        try:
            while line := self._text.readline(limits.MAX_CELL_BYTES + 16):
                if not line.isascii():
                    line.encode()  # Fails on bytes that did not decode.
                number += 1
                if len(line) > limits.MAX_CELL_BYTES + 15:
                    base.check_row(f"Line {number}", [len(line)])
                if line := line.lstrip("\ufeff").rstrip():  # Joined files keep their marks.
                    yield number, line
                else:
                    base.check_rows(blank := blank + 1)
        except UnicodeError as error:
            raise base.undecodable(number + 1, self._text.encoding) from error
