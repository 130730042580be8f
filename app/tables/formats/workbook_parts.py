"""Looks into an xlsx archive before a sheet is loaded, since loading holds all of it."""

import io
import posixpath
import re
import shutil
from collections.abc import Iterator
from typing import BinaryIO
from xml.etree import ElementTree
from zipfile import ZipFile

from app.domain import limits
from app.domain.errors import TooLarge
from app.tables.formats import base, source

_CHUNK_BYTES = 1024**2
_ROW_END = re.compile(rb"(?s).*</(\w+:)?row>")
# The place of a cell that holds something. A cell that only has a style closes itself.
_FILLED = rb"""[^/>]*>(?!</)"""
_COLUMN = re.compile(rb"""r=["']([A-Z]+)\d+["']""" + _FILLED)
_LAST_ROW = re.compile(rb"""(?s).*r=["'][A-Z]+(\d+)["']""" + _FILLED)


class WorkbookParts:
    def __init__(self, file: BinaryIO) -> None:
        self._archive = ZipFile(file)
        base.check_size(sum(part.file_size for part in self._archive.infolist()))
        self._names = {name.lower().replace("\\", "/"): name for name in self._archive.namelist()}
        if "xl/workbook.xml" not in self._names:
            raise source.unreadable_format("a zip archive other than an xlsx workbook")
        links = self._elements("xl/_rels/workbook.xml.rels", "Relationship")
        targets = {link["Id"]: posixpath.join("/xl", link["Target"]).lower() for link in links}
        self._paths = {
            sheet["name"]: targets[sheet["id"]].lstrip("/")
            for sheet in self._elements("xl/workbook.xml", "sheet")
            if sheet.get("id")
        }

    def check_extent(self, sheet: str) -> None:
        """Measured from the cells, since the extent that a sheet states is often wrong."""
        rows = columns = 0
        for chunk in self._chunks(sheet):
            if last := _LAST_ROW.match(chunk):
                columns = max(columns, *map(_column_number, set(_COLUMN.findall(chunk))))
                rows = max(rows, int(last[1]))
            elif b"v>" in chunk or b"is>" in chunk:  # Cells may leave out their places.
                lines = chunk.split(b"row>")
                columns = max(columns, *(len(re.findall(rb"<(?:\w+:)?c\b", at)) for at in lines))
                rows += len(re.findall(rb"<(?:\w+:)?row\b", chunk))
            if rows * columns > limits.MAX_SHEET_CELLS:
                raise TooLarge(
                    f'The sheet "{sheet}" spans more than {limits.MAX_SHEET_CELLS:,} cells '
                    f"({rows:,} rows by {columns:,} columns so far). Delete stray cells far from "
                    "the table, or save it as CSV."
                )

    def start_of(self, sheet: str) -> BinaryIO | None:
        """A copy of the workbook with only the first rows of a sheet, if that sheet is long."""
        path = self._names[self._paths[sheet]]
        if self._archive.getinfo(path).file_size <= source.PREVIEW_BYTES:
            return None
        with self._archive.open(path) as part:
            rows = _ROW_END.match(part.read(source.PREVIEW_BYTES // 2))
        if not rows:
            return None
        copy, prefix = io.BytesIO(), rows[1] or b""
        with ZipFile(copy, "w") as archive:
            archive.writestr(path, rows[0] + b"</%bsheetData></%bworksheet>" % (prefix, prefix))
            for key, name in self._names.items():
                if key.endswith((".xml", ".rels")) and key not in self._paths.values():
                    with self._archive.open(name) as old, archive.open(name, "w") as new:
                        shutil.copyfileobj(old, new)
        return copy

    def _chunks(self, sheet: str) -> Iterator[bytes]:
        """Pieces of the sheet that do not cut a tag in two."""
        rest = b""
        with self._archive.open(self._names[self._paths[sheet]]) as part:
            while data := part.read(_CHUNK_BYTES):
                chunk, mark, rest = (rest[-_CHUNK_BYTES:] + data).rpartition(b"</")
                yield chunk + mark

    def _elements(self, path: str, tag: str) -> list[dict[str, str]]:
        with self._archive.open(self._names[path]) as part:
            root = ElementTree.fromstring(part.read(limits.MAX_ROW_BYTES))
        return [
            {key.rpartition("}")[2]: value for key, value in element.items()}
            for element in root.iterfind(f".//{{*}}{tag}")
        ]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
