"""Reads Parquet files, turning every type into text that keeps its value."""

import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import cache, partial
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput, listed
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
            opened = partial(pq.ParquetFile, file, buffer_size=64 * 1024, pre_buffer=False)
            # Spark's INT96 times overflow as nanoseconds outside the years 1677 to 2262.
            self._file = opened(coerce_int96_timestamp_unit="us")
            names, facts = self._file.schema_arrow.names, self._file.metadata
            self._in_nanoseconds = opened(metadata=facts)
            self._int96 = [
                field.name
                for field, coarse in zip(
                    self._in_nanoseconds.schema_arrow, self._file.schema_arrow, strict=True
                )
                if pa.types.is_timestamp(field.type)
                and field.type != coarse.type
                and names.count(field.name) == 1
            ]
        self._rows, self._done = int(facts.num_rows), 0
        self._groups = [facts.row_group(at) for at in range(facts.num_row_groups)]
        self._size = sum(group.total_byte_size for group in self._groups)
        base.check_rows(self._rows)
        base.check_columns(len(names))
        base.check_size(max(self._size, self._rows * len(names)))  # Blanks take room too.
        if not (self._rows and names):
            raise base.no_rows()
        self.columns, self.notes = base.unique_names(names)
        self._types = [_retyped(kind, self._zoned) for kind in self._file.schema_arrow.types]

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
            fine = self._in_nanoseconds.iter_batches(step, [group], self._int96, use_threads=False)
            for typed in self._file.iter_batches(step, [group], use_threads=False):
                exact = next(fine) if self._int96 else None
                if first < len(typed):
                    yield self._text_batch(typed, exact).slice(max(first, 0))
                first -= len(typed)

    def _text_batch(self, typed: pa.RecordBatch, exact: pa.RecordBatch | None) -> pa.RecordBatch:
        cells = []
        for name, column, kind in zip(typed.schema.names, typed.columns, self._types, strict=True):
            if exact is not None and name in self._int96:
                cells.append(_int96_text(column, exact[name]))
            else:
                cells.append(_as_text(column if column.type == kind else column.cast(kind)))
        return pa.record_batch(cells, schema=self.schema)

    def _zoned(self, kind: pa.DataType) -> pa.DataType:
        """Times are stored in UTC, so they keep their instant without the zone."""
        if not pa.types.is_timestamp(kind) or not kind.tz or _is_known_zone(kind.tz):
            return kind
        self._note(f"The time zone {listed([kind.tz])} is unknown, so its times are given in UTC.")
        return pa.timestamp(kind.unit, "UTC")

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


def _retyped(kind: pa.DataType, change: Callable[[pa.DataType], pa.DataType]) -> pa.DataType:
    """The type with `change` applied to each plain type in it."""

    def inner(field: pa.Field) -> pa.Field:
        return field.with_type(_retyped(field.type, change))

    if pa.types.is_struct(kind):
        return pa.struct(map(inner, kind))
    if pa.types.is_map(kind):
        return pa.map_(inner(kind.key_field), inner(kind.item_field), kind.keys_sorted)
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, change(kind.value_type), kind.ordered)
    if hasattr(kind, "value_field") and inner(kind.value_field) != kind.value_field:
        return pa.large_list(inner(kind.value_field))
    return change(kind)


@cache
def _is_known_zone(zone: str) -> bool:
    try:
        pa.array([0], pa.timestamp("s", zone)).cast(pa.string())
    except pa.ArrowInvalid:
        return False
    return True


def _int96_text(coarse: pa.Array, fine: pa.Array) -> pa.Array:
    """With all nine decimals where a time has them, and they have not overflowed."""
    micros, nanos = coarse.cast(pa.int64()), fine.cast(pa.int64())
    in_range = pc.less(pc.abs(micros), 2**63 // 1000)
    has_nanos = pc.and_(in_range, pc.not_equal(pc.multiply(micros, 1000), nanos))
    # Fractions are written to nine places either way.
    padded = pc.replace_substring_regex(_as_text(coarse), r"\.\d{6}", r"\0000")
    return pc.if_else(has_nanos.fill_null(False), _as_text(fine), padded)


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
        cells = pa.array(map(_value_text, _values(column)), pa.string())
    return cells.fill_null("")


def _values(column: pa.Array) -> list[Any]:
    try:
        return list(column.to_pylist())
    except OverflowError:  # Python's dates end with the years 1 and 9999, and Arrow's go on.
        kind = _retyped(column.type, lambda each: pa.string() if _is_dated(each) else each)
        return list(column.cast(kind).to_pylist())


def _is_dated(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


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
