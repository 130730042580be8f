"""A workbook stores each text once, but a loaded sheet holds a copy for each cell that uses it."""

import re
from array import array
from collections.abc import Iterator
from itertools import islice
from zipfile import ZipFile

from rowcall.domain import limits
from rowcall.tables.formats import base
from rowcall.tables.isolation import memory_cap

_CHUNK_BYTES = 1024**2
_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si\s*/>")
_PROLOG = re.compile(rb"(?s)\A.*?<(?:\w+:)?sst\b[^>]*>")
_REFERENCE = re.compile(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)""")


class SharedTexts:
    """Reads the texts only as far as the cells in question need. `cells` is a sheet's XML."""

    def __init__(self, archive: ZipFile, name: str | None) -> None:
        self._archive, self.name = archive, name
        self._sizes, self._unmeasured = array("q"), self._texts()

    def size_in(self, cells: bytes) -> int:
        """The bytes that these cells take once each has its own copy, markup included."""
        used = _references(cells)
        missing = max(used, default=-1) + 1 - len(self._sizes)
        self._sizes.extend(map(len, islice(self._unmeasured, max(missing, 0))))
        return sum(self._sizes[index] for index in used if index < len(self._sizes))

    def part_for(self, cells: bytes) -> bytes:
        """A part of the workbook that holds the texts of these cells, and blanks for the others."""
        memory_cap.allow(160 * len(self._sizes))  # Millions, if other sheets come first.
        used = set(_references(cells))
        texts = islice(self._texts(), max(used, default=-1) + 1)
        kept = (text if index in used else b"<si><t></t></si>" for index, text in enumerate(texts))
        return b"<sst>%b</sst>" % b"".join(kept)

    def _texts(self) -> Iterator[bytes]:
        if self.name is None:
            return
        with self._archive.open(self.name) as part:
            rest = _PROLOG.sub(b"", part.read(_CHUNK_BYTES), count=1)
            while True:
                start = 0
                for end in _TEXT_END.finditer(rest):
                    yield rest[start : end.end()]
                    start = end.end()
                if not (data := part.read(_CHUNK_BYTES)):
                    return
                rest = rest[start:] + data
                if len(rest) > limits.MAX_ROW_BYTES:
                    base.check_row("The workbook", [len(rest)])


def _references(cells: bytes) -> list[int]:
    return list(map(int, _REFERENCE.findall(cells)))
