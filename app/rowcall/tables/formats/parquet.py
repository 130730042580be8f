"""Reads Parquet files, turning every type into text that keeps its value."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput
from rowcall.tables.formats import base
from rowcall.tables.isolation import memory_cap

_READ_BYTES = 16 * 1024**2


class ParquetReader(base.TableReader):
    format = "parquet"

    def __init__(self, file: BinaryIO) -> None:
        super().__init__()
        with _explaining_damage():
            # The footer ends with its length. Parsed, it is many times as large.
            size = file.seek(0, io.SEEK_END)
            file.seek(size - 8)
            self._footer_bytes = 24 * min(size, int.from_bytes(file.read(4), "little"))
            memory_cap.allow(self._footer_bytes)
            self._file = pq.ParquetFile(file, buffer_size=64 * 1024, pre_buffer=False)
            names, facts = self._file.schema_arrow.names, self._file.metadata
        self._rows, self._done = int(facts.num_rows), 0
        self._groups = [facts.row_group(at) for at in range(facts.num_row_groups)]
        self._size = sum(group.total_byte_size for group in self._groups)
        base.check_rows(self._rows)
        base.check_columns(len(names))
        base.check_size(max(self._size, self._rows * len(names)))  # Blanks take room too.
        if not (self._rows and names):
            raise base.no_rows()
        self.columns, self.notes = base.unique_names(names)

    def progress(self) -> float:
        return self._done / self._rows

    def batches(self) -> Iterator[pa.RecordBatch]:
        self._done = total = 0
        for group in range(len(self._groups)):
            for batch in self._text_batches(group):
                sizes = np.column_stack([pc.binary_length(cells) for cells in batch.columns])
                # A value that repeats is stored once, so the file's own sizes can be far too low.
                base.check_size(total := total + int(sizes.sum()))
                yield from self._split(batch, sizes)

    def _text_batches(self, group: int) -> Iterator[pa.RecordBatch]:
        """How far rows unfold shows only by trying. If they meet the cap, take fewer at a time."""
        facts, given = self._groups[group], 0
        # A page is held packed, unpacked and decoded, and can be as long as its column.
        memory_cap.allow(self._footer_bytes + 3 * facts.total_byte_size)
        step = min(base.BATCH_ROWS, 1 + _READ_BYTES // (self._size // self._rows + 1))
        while True:
            try:
                for batch in self._from_row(given, group, step):
                    given += len(batch)
                    yield batch
                return
            except MemoryError:
                if (step := min(step, facts.num_rows)) <= 1:
                    raise
                step = max(1, step // 32)

    def _from_row(self, first: int, group: int, step: int) -> Iterator[pa.RecordBatch]:
        with _explaining_damage():
            for typed in self._file.iter_batches(step, [group], use_threads=False):
                if first < len(typed):
                    columns = typed.slice(max(first, 0)).columns
                    yield pa.record_batch(list(map(_as_text, columns)), schema=self.schema)
                first -= len(typed)

    def _split(self, batch: pa.RecordBatch, cell_sizes: np.ndarray) -> Iterator[pa.RecordBatch]:
        sizes = cell_sizes.sum(axis=1)
        for row in np.flatnonzero(sizes > limits.MAX_CELL_BYTES):
            base.check_row(f"Row {self._done + row + 1}", cell_sizes[row].tolist())
        start = 0
        while start < len(batch):
            count = max(1, int((sizes[start:].cumsum() <= base.BATCH_BYTES).sum()))
            self._done += count
            yield batch.slice(start, count)
            start += count


@contextmanager
def _explaining_damage() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        # Arrow reports some failed allocations as faults of the file.
        if isinstance(error, MemoryError) or re.search("(?i)alloc|out of memory", str(error)):
            raise MemoryError from None
        raise InvalidInput(
            "The Parquet file is damaged, cut short or encrypted. Write it again."
        ) from error


def _as_text(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _as_text(column.dictionary).take(column.indices).fill_null("")
    if pa.types.is_floating(kind):
        cells = _floats(column)
    elif pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        cells = _times(column)
    elif _casts_faithfully(kind):
        cells = column.cast(pa.string())
        cells.validate(full=True)
    else:
        cells = pa.array(map(_value_text, column.to_pylist()), pa.string())
    return cells.fill_null("")


def _casts_faithfully(kind: pa.DataType) -> bool:
    text = kind in (pa.string(), pa.large_string(), pa.string_view())
    return bool(text or pa.types.is_integer(kind) or kind in (pa.bool_(), pa.date32(), pa.null()))


def _floats(column: pa.Array) -> pa.Array:
    """Ids become floats where some are missing, so whole numbers are written out in full."""
    values = column.cast(pa.float64())
    whole = pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2.0**63))
    digits = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
    return pc.if_else(pc.is_nan(values), None, pc.coalesce(digits, column.cast(pa.string())))


def _times(column: pa.Array) -> pa.Array:
    cells = pc.replace_substring_regex(column.cast(pa.string()), r"\.0+($|[Z+-])", r"\1")
    return pc.replace_substring_regex(cells, " 00:00:00$", "")


def _value_text(value: Any) -> str | None:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_value_text)
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, bytes):
        try:
            return value.decode()
        except UnicodeDecodeError:
            return "0x" + value.hex()
    return None if value is None else str(value)
