"""Batches of cells to the bytes of an export, streamed."""

import io
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from functools import partial
from typing import Any, BinaryIO, cast

import orjson
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rowcall.tables.formats.base import unique_names
from rowcall.tables.formats.delimited.writer import write_csv
from rowcall.tables.formats.workbooks.writer import check_workbook, write_workbook

_ROW_GROUP_BYTES = 8 * 1024**2


class ExportFormat(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    PARQUET = "parquet"
    JSONL = "jsonl"


MEDIA_TYPES = {
    ExportFormat.CSV: "text/csv; charset=utf-8",
    ExportFormat.XLSX: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    ExportFormat.PARQUET: "application/vnd.apache.parquet",
    ExportFormat.JSONL: "application/x-ndjson",
}


def check_export(format: ExportFormat, rows: int, batches: Iterable[pa.RecordBatch]) -> None:
    """Refuse what the format cannot hold, while an error can still be sent instead."""
    if format == ExportFormat.XLSX:
        check_workbook(rows, batches)


def write_table(
    format: ExportFormat,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    *,
    raw: bool = False,
    bom: bool = False,
) -> Iterator[bytes]:
    """Unless `raw`, CSV text that a spreadsheet would run gets a leading apostrophe.

    `bom` starts CSV with a byte order mark, without which Excel does not take it for UTF-8.
    """
    if format == ExportFormat.CSV:
        return write_csv(schema, batches, raw=raw, bom=bom)
    return _sent_as_written(_FILE_WRITERS[format], schema, batches)


_FileWriter = Callable[[BinaryIO, pa.Schema, Iterable[pa.RecordBatch]], Iterator[None]]


class _Outbox(io.RawIOBase):
    """A file that only holds what has not been sent yet."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._pieces.append(bytes(data))
        return len(self._pieces[-1])

    def take(self) -> bytes:
        pieces, self._pieces = self._pieces, []
        return b"".join(pieces)


def _sent_as_written(
    write: _FileWriter, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[bytes]:
    outbox = _Outbox()
    for _ in write(cast(BinaryIO, outbox), schema, batches):
        if piece := outbox.take():
            yield piece
    yield outbox.take()


def _write_parquet(
    file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[None]:
    held, size = [], 0
    with pq.ParquetWriter(file, schema) as writer:
        for batch in batches:
            held.append(batch)
            size += batch.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(held, schema))
                held, size = [], 0
                yield
        if held:
            writer.write_table(pa.Table.from_batches(held, schema))


def _write_json_lines(
    file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[None]:
    keys, _ = unique_names(schema.names)  # A repeated key would lose a column.
    encode = partial(orjson.dumps, option=orjson.OPT_APPEND_NEWLINE)
    for batch in batches:
        rows = zip(*map(_json_values, batch.columns), strict=True)
        lines = bytearray()
        for row in rows:
            lines += encode(dict(zip(keys, row, strict=True)))
        for line_break in "\x85\u2028\u2029":  # Some readers split lines on these too.
            lines = lines.replace(line_break.encode(), b"\\u%04x" % ord(line_break))
        file.write(lines)
        yield


def _json_values(column: pa.Array) -> list[Any]:
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_finite(column), column, None)
    elif not (pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)):
        column = column.cast(pa.string())
    return list(column.to_pylist())


_FILE_WRITERS: dict[ExportFormat, _FileWriter] = {
    ExportFormat.XLSX: write_workbook,
    ExportFormat.PARQUET: _write_parquet,
    ExportFormat.JSONL: _write_json_lines,
}
