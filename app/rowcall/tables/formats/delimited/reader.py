"""Reads CSV and TSV files."""

import io
from collections.abc import Iterator

from rowcall.domain.columns import ReadOptions
from rowcall.tables.formats import source
from rowcall.tables.formats.delimited.dialect import find_dialect
from rowcall.tables.formats.delimited.records import read_records
from rowcall.tables.formats.grid.lines import Record
from rowcall.tables.formats.grid.reader import GridReader


class DelimitedReader(GridReader):
    format = "csv"

    def __init__(self, text: io.TextIOWrapper, size: int, options: ReadOptions) -> None:
        self._text, self._size = text, size
        self._dialect, layout = find_dialect(text, options)
        super().__init__(layout, options)
        self.options = ReadOptions(
            encoding=text.encoding,
            separator=self._dialect.separator,
            header_line=layout.header_line,
        )
        text.seek(0)

    def progress(self) -> float:
        return source.share_read(self._text, self._size)

    def _records(self, first_line: int) -> Iterator[Record]:
        return read_records(self._text, self._dialect, first_line=first_line)

    def _is_blank_row(self, cells: list[str]) -> bool:
        # Programs write a lone blank cell as "", to tell it from an empty line.
        return cells == [""] and self._shape.end == 1
