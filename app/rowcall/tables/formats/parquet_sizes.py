"""Parquet stores a repeated value once, so a row can unfold to far more than the file weighs."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from rowcall.tables.formats import base

STREAMING = {"buffer_size": 64 * 1024, "pre_buffer": False}
_MEASURED_VALUES = 1_000_000
# As JSON, an item takes at least a digit, a comma and a space.
_LEAST_ITEM_BYTES = 3


class RowGroup:
    """Measures rows while each of their texts is still a number in a dictionary."""

    def __init__(self, source: BinaryIO, file: pq.ParquetFile, index: int) -> None:
        self._source, self._file, self._index = source, file, index
        self._facts = file.metadata.row_group(index)
        self._chunks = [self._facts.column(at) for at in range(self._facts.num_columns)]

    def most_repeated_bytes(self, harmless: int) -> int:
        """What repeats can add to one row, or 0 if all rows together stay within `harmless`."""
        values = max(chunk.num_values for chunk in self._chunks)
        if not self._facts.num_rows or self._facts.total_byte_size * values <= harmless:
            return 0
        names = set(self._file.schema_arrow.names)
        flat = [chunk for chunk in self._chunks if chunk.path_in_schema in names]
        nested = [chunk for chunk in self._chunks if chunk.path_in_schema not in names]
        return self._longest_texts(list(filter(_is_coded, flat))) + self._largest_row(nested)

    def _longest_texts(self, chunks: list[Any]) -> int:
        if not chunks:
            return 0
        first = next(self._coded_batches(chunks, 1))  # It comes with the whole dictionary.
        values = (each.dictionary for each in first.columns if pa.types.is_dictionary(each.type))
        return sum(pc.max(pc.binary_length(each)).as_py() or 0 for each in values)

    def _largest_row(self, chunks: list[Any]) -> int:
        if not chunks:
            return 0
        rows, counts = self._facts.num_rows, [chunk.num_values for chunk in chunks]
        base.check_size(_LEAST_ITEM_BYTES * (max(counts) - rows))
        base.check_row("A row", [_LEAST_ITEM_BYTES * (max(counts) // rows)])
        groups = map(self._file.metadata.row_group, range(self._index))
        done, largest = sum(group.num_rows for group in groups), 0
        for batch in self._coded_batches(chunks, 1 + _MEASURED_VALUES * rows // sum(counts)):
            sizes = np.column_stack([_least_bytes(column) for column in batch.columns])
            for row in {int(sizes.max(axis=1).argmax()), int(sizes.sum(axis=1).argmax())}:
                base.check_row(f"Row {done + row + 1}", sizes[row].tolist())
            done, largest = done + len(batch), max(largest, int(sizes.sum(axis=1).max()))
        return largest

    def _coded_batches(self, chunks: list[Any], rows: int) -> Iterator[pa.RecordBatch]:
        coded = [chunk.path_in_schema for chunk in chunks if _is_coded(chunk)]
        file = pq.ParquetFile(
            self._source, metadata=self._file.metadata, read_dictionary=coded, **STREAMING
        )
        paths = [chunk.path_in_schema for chunk in chunks]
        yield from file.iter_batches(rows, [self._index], paths, use_threads=False)


def _is_coded(chunk: Any) -> bool:
    return bool(chunk.has_dictionary_page and chunk.physical_type == "BYTE_ARRAY")


def _least_bytes(column: pa.Array) -> np.ndarray:
    """Each value's size as text is no less than this."""
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        return _least_bytes(column.storage)
    if pa.types.is_dictionary(kind):
        sizes = pa.array(_least_bytes(column.dictionary)).take(column.indices)
        return np.asarray(sizes.fill_null(1))
    if pa.types.is_struct(kind):
        return sum(map(_least_bytes, column.flatten()), np.zeros(len(column), np.int64))
    if pa.types.is_map(kind):
        return _least_bytes(column.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    if pa.types.is_nested(kind):
        ends = np.asarray(pc.list_value_length(column).fill_null(0)).cumsum()
        totals = np.append(0, (_least_bytes(column.flatten()) + 2).cumsum())
        return np.asarray(np.diff(totals[ends], prepend=0))
    if kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return np.asarray(pc.binary_length(column).fill_null(1), np.int64)
    return np.ones(len(column), np.int64)
