"""Reads CSV and TSV files."""

import io
from collections.abc import Iterator

from rowcall.domain.columns import ReadOptions
from rowcall.tables.formats import source
from rowcall.tables.formats.grid import GridReader
from rowcall.tables.formats.layout import find_layout
from rowcall.tables.formats.records import Record, read_records


class DelimitedReader(GridReader):
    format = "csv"

    def __init__(self, text: io.TextIOWrapper, size: int, options: ReadOptions) -> None:
        self._text, self._size = text, size
        layout = find_layout(text, options)
        super().__init__(layout)
        self.options = ReadOptions(
            encoding=text.encoding,
            separator=layout.dialect.separator,
            header_line=layout.header_line,
        )
        text.seek(0)

    def progress(self) -> float:
        return source.share_read(self._text, self._size)

    def _records(self) -> Iterator[Record]:
        return read_records(self._text, self._layout.dialect, first_line=self._layout.header_line)

    def _is_blank_row(self, cells: list[str]) -> bool:
        # Programs write a lone blank cell as "", to tell it from an empty line.
        return cells == [""] and self._shape.end == 1
