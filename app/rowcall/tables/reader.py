"""A file becomes named columns and batches of text cells."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.tables.formats import source
from rowcall.tables.formats.base import TableReader
from rowcall.tables.formats.delimited import DelimitedReader
from rowcall.tables.formats.json_lines import JsonLinesReader, json_encoding
from rowcall.tables.formats.parquet import ParquetReader
from rowcall.tables.formats.workbook import WorkbookReader
from rowcall.tables.isolation import memory_cap


@contextmanager
def open_table(
    file: BinaryIO, options: ReadOptions, *, preview: bool = False
) -> Iterator[TableReader]:
    """Open a seekable file, and leave it open afterwards. Other formats' options are ignored.

    A preview judges the encoding and JSON keys by the start of the file alone, so a full read
    should be given the user's options, not the preview's.
    """
    with source.explaining_damage():
        stream, size = source.unpack(file, preview=preview)
        start = source.first_bytes(stream)
    if start.startswith(source.PARQUET):
        yield ParquetReader(stream)
        return
    if start.startswith(source.ZIP):
        yield WorkbookReader(stream, options, preview=preview)
        return
    examined = min(size, source.PREVIEW_BYTES) if preview else size
    as_json = json_encoding(start)
    # A row or a JSON array is parsed whole, and each short value in it becomes a Python object.
    memory_cap.allow((64 if as_json else 16) * min(size, limits.MAX_ROW_BYTES))
    with source.explaining_damage():
        encoding = as_json or options.encoding or source.detect_encoding(stream, examined)
    text = source.as_text(stream, encoding)
    try:
        with source.explaining_damage():
            reader = (
                JsonLinesReader(text, size, preview=preview)
                if as_json
                else DelimitedReader(text, size, options)
            )
        yield reader
    finally:
        if not file.closed:
            text.detach()
