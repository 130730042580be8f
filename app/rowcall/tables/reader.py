"""A file becomes named columns and batches of text cells."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import BinaryIO

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.tables.formats import signatures, source
from rowcall.tables.formats.base import TableReader
from rowcall.tables.formats.delimited.reader import DelimitedReader
from rowcall.tables.formats.json_lines import JsonLinesReader, json_encoding
from rowcall.tables.formats.parquet import ParquetReader
from rowcall.tables.formats.references import ReferenceReader, tagging_of
from rowcall.tables.formats.workbooks.ods import OdsReader
from rowcall.tables.formats.workbooks.reader import WorkbookReader
from rowcall.tables.formats.workbooks.xls import XlsReader
from rowcall.tables.formats.workbooks.xlsx import XlsxReader
from rowcall.tables.isolation import memory_cap

_WORKBOOKS: dict[str, type[WorkbookReader]] = {
    "xlsx": XlsxReader,
    "xls": XlsReader,
    "ods": OdsReader,
}


@contextmanager
def open_table(
    file: BinaryIO, options: ReadOptions, *, preview: bool = False
) -> Iterator[TableReader]:
    """Open a seekable file, and leave it open afterwards. Other formats' options are ignored.

    A preview judges the encoding and JSON keys by the start of the file alone, so a full read
    should be given the user's options, not the preview's.
    """
    with ExitStack() as held:
        reader: TableReader
        with source.explaining_damage():
            content = source.unpack(file, held, preview=preview)
            if content.format == "parquet":
                reader = ParquetReader(content.stream)
            elif content.format:
                reader = _WORKBOOKS[content.format](content.stream, options, preview=preview)
            else:
                reader = _text_reader(content, options, held, preview)
        reader.notes[:0] = content.notes
        yield reader


def _text_reader(
    content: source.Content, options: ReadOptions, held: ExitStack, preview: bool
) -> TableReader:
    stream, size = content.stream, content.size
    examined = min(size, source.PREVIEW_BYTES) if preview else size
    as_json = json_encoding(source.first_bytes(stream))
    # A row or a JSON array is parsed whole, and each short value in it becomes a Python object.
    memory_cap.allow((64 if as_json else 16) * min(size, limits.MAX_ROW_BYTES))
    encoding = as_json or options.encoding or source.detect_encoding(stream, examined)
    text = source.as_text(stream, encoding)
    held.callback(lambda: stream.closed or text.detach())
    if as_json:
        return JsonLinesReader(text, size, preview=preview)
    start = source.first_text(text)
    if tagging := tagging_of(start):
        return ReferenceReader(text, size, tagging)
    signatures.check_text(start)
    return DelimitedReader(text, size, options)
