"""Looks into an xlsx archive before a sheet is loaded, since loading holds all of it."""

import io
import posixpath
import re
import shutil
from collections.abc import Iterator
from typing import BinaryIO
from xml.etree import ElementTree
from zipfile import ZipFile

from rowcall.domain import limits
from rowcall.tables.formats import base
from rowcall.tables.formats.workbooks.checks import MERGED, UNCALCULATED, check_extent
from rowcall.tables.formats.workbooks.dates import EarlyCells, Moment
from rowcall.tables.formats.workbooks.texts import SharedTexts
from rowcall.tables.isolation import memory_cap

_CHUNK_BYTES = 1024**2
_OUTLINE = (".rels", "[content_types].xml", "/workbook.xml", "/styles.xml")
_ROW_END = re.compile(rb"(?s).*</(\w+:)?row>")
# The place of a cell that holds something. A cell that only has a style closes itself.
_FILLED = rb"""[^/>]*>(?!</)"""
_COLUMN = re.compile(rb"""r=["']([A-Z]+)\d+["']""" + _FILLED)
_LAST_ROW = re.compile(rb"""(?s).*r=["'][A-Z]+(\d+)["']""" + _FILLED)
# A formula whose result is empty text has a type. One that was never calculated has none.
_UNCALCULATED = re.compile(
    rb"""<c r="([A-Z]+\d+)"(?: s="\d+")?(?: t="n")?><f[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>"""
)
_MERGED_DOWN = re.compile(rb"""mergeCell ref=["']([A-Z]+(\d+):[A-Z]+(?!\2["'])\d+)["']""")
_UNSTORED_NOTES = {_UNCALCULATED: UNCALCULATED, _MERGED_DOWN: MERGED}


class WorkbookParts:
    def __init__(self, file: BinaryIO) -> None:
        self._archive = ZipFile(file)
        self._size = sum(part.file_size for part in self._archive.infolist())
        base.check_size(self._size)
        self._names = {name.lower().replace("\\", "/"): name for name in self._archive.namelist()}
        links = self._elements("xl/_rels/workbook.xml.rels", "Relationship")
        targets = {link["Id"]: posixpath.join("/xl", link["Target"]).lower() for link in links}
        self._paths = {
            sheet["name"]: targets[sheet["id"]].lstrip("/")
            for sheet in self._elements("xl/workbook.xml", "sheet")
            if sheet.get("id")
        }
        self._texts = SharedTexts(self._archive, self._names.get("xl/sharedstrings.xml"))
        self.early: dict[int, dict[int, Moment]] = {}
        """By row and column from 0, the checked sheet's dates that calamine takes for times."""

    def check(self, sheet: str) -> list[str]:
        """Refuse a sheet or make room for it, and give notes on cells that only look filled.

        The extent is measured from the cells, since the one that a sheet states is often wrong.
        """
        rows = columns = text_bytes = early_bytes = 0
        early = self._early_cells()
        notes: dict[str, str] = {}
        for chunk in self._chunks(sheet):
            if b"<f" in chunk or b"mergeCell " in chunk:
                notes = _unstored_notes(chunk) | notes
            base.check_size(text_bytes := text_bytes + self._texts.size_in(chunk))
            if last := _LAST_ROW.match(chunk):
                columns = max(columns, *map(_column_number, set(_COLUMN.findall(chunk))))
                rows = max(rows, int(last[1]))
            elif b"v>" in chunk or b"is>" in chunk:  # Cells may leave out their places.
                lines = chunk.split(b"row>")
                columns = max(columns, *(len(re.findall(rb"<(?:\w+:)?c\b", at)) for at in lines))
                rows += len(re.findall(rb"<(?:\w+:)?row\b", chunk))
            check_extent(sheet, rows, columns)
            for letters, row, moment in early.among(chunk):
                self.early.setdefault(row - 1, {})[_column_number(letters) - 1] = moment
                early_bytes += 400
            memory_cap.allow(min(early_bytes, limits.MAX_FILE_BYTES))
        # calamine holds a growing list of the cells, a grid of them, and two sets of texts.
        memory_cap.allow(128 * rows * columns + 4 * self._size + 2 * text_bytes + early_bytes)
        return list(notes.values())

    def _early_cells(self) -> EarlyCells:
        styles = self._read("xl/styles.xml") if "xl/styles.xml" in self._names else b""
        settings = self._elements("xl/workbook.xml", "workbookPr")
        from_1904 = any(each.get("date1904") in ("1", "true") for each in settings)
        return EarlyCells(styles.decode(errors="replace"), from_1904=from_1904)

    def outline(self) -> BinaryIO:
        """A copy of the workbook that names its sheets, but has no cells or texts."""
        return self._copy({})

    def start_of(self, sheet: str, most_bytes: int) -> tuple[BinaryIO, bool]:
        """A copy with about `most_bytes` of a sheet's first rows, and whether those are all."""
        path = self._names[self._paths[sheet]]
        with self._archive.open(path) as part:
            cells = part.read(most_bytes)
        is_whole = len(cells) < most_bytes and self._texts.size_in(cells) <= most_bytes
        if not is_whole and not _ROW_END.match(cells):
            return self.start_of(sheet, 4 * most_bytes)
        cells = cells if is_whole else self._first_rows(cells, most_bytes)
        texts = {self._texts.name: self._texts.part_for(cells)} if self._texts.name else {}
        return self._copy({path: cells} | texts), is_whole

    def _first_rows(self, cells: bytes, most_text_bytes: int) -> bytes:
        """A sheet of the whole rows among these cells, or of fewer if their texts are long."""
        end, sheet = len(cells), b""
        while rows := _ROW_END.match(cells, 0, end):
            prefix, end = rows[1] or b"", rows.end() // 2
            sheet = rows[0] + b"</%bsheetData></%bworksheet>" % (prefix, prefix)
            if self._texts.size_in(sheet) <= most_text_bytes:
                break
        return sheet

    def _copy(self, parts: dict[str, bytes]) -> BinaryIO:
        copy = io.BytesIO()
        with ZipFile(copy, "w") as archive:
            for name, content in parts.items():
                archive.writestr(name, content)
            for key, name in self._names.items():
                if key.endswith(_OUTLINE):
                    with self._archive.open(name) as old, archive.open(name, "w") as new:
                        shutil.copyfileobj(old, new)
        return copy

    def _chunks(self, sheet: str) -> Iterator[bytes]:
        """Pieces of the sheet that do not cut a tag in two, or part a formula from its result."""
        rest = b""
        with self._archive.open(self._names[self._paths[sheet]]) as part:
            while data := part.read(_CHUNK_BYTES):
                chunk, mark, rest = (rest[-_CHUNK_BYTES:] + data).rpartition(b"</")
                if rest.startswith(b"f>") or b"f>".startswith(rest):
                    chunk, mark, formula = chunk.rpartition(b"</")
                    rest = formula + b"</" + rest
                yield chunk + mark

    def _read(self, path: str) -> bytes:
        with self._archive.open(self._names[path]) as part:
            return part.read(limits.MAX_ROW_BYTES)

    def _elements(self, path: str, tag: str) -> list[dict[str, str]]:
        return [
            {key.rpartition("}")[2]: value for key, value in element.items()}
            for element in ElementTree.fromstring(self._read(path)).iterfind(f".//{{*}}{tag}")
        ]


def _unstored_notes(cells: bytes) -> dict[str, str]:
    found = {note: pattern.search(cells) for pattern, note in _UNSTORED_NOTES.items()}
    return {note: note.format(place[1].decode()) for note, place in found.items() if place}


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
