"""Which rows of a file a project has already, where no id tells."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rowcall.domain.columns import Column, ColumnKind
from rowcall.tables.frame import typed_frame

_EXACT_DIGITS = 15
"""Longer numbers that differ may be the same float."""
_PART_BYTES = 2**23
_READ_AS_VALUES = (ColumnKind.NUMBER, ColumnKind.DATE)


@dataclass(frozen=True)
class EqualRows:
    """Rows with equal cells are in the same group."""

    sent: NDArray[np.int64]
    stored: NDArray[np.int64]
    """-1 for a row that equals none of those sent."""

    @property
    def count(self) -> int:
        """Of the sent rows that equal a stored one."""
        return int(np.isin(self.sent, self.stored[self.stored >= 0]).sum())

    def are_just(self, rows: range) -> bool:
        """Whether the sent rows are those of these numbers, in any order."""
        if len(rows) != len(self.sent):
            return False
        return np.array_equal(np.sort(self.stored[_places(rows)]), np.sort(self.sent))

    def twins(
        self, rows: range, labels: tuple[pa.ChunkedArray, pa.ChunkedArray] | None
    ) -> NDArray[np.int64]:
        """For each sent row, its own among the rows that it repeats.

        Equal rows in another order pair up by their labels, or they would swap them.
        """
        sent, stored = [self.sent], [self.stored[_places(rows)]]
        if labels and not np.array_equal(sent, stored):
            sent.insert(0, np.asarray(pc.rank(labels[0], tiebreaker="dense")))
            stored.insert(0, np.asarray(pc.rank(labels[1][_places(rows)], tiebreaker="dense")))
        found = np.empty(len(rows), dtype=np.int64)
        found[np.lexsort(sent)] = np.lexsort(stored)
        return found + rows.start


def _places(rows: range) -> slice:
    return slice(rows.start - 1, rows.stop - 1)


def compare(sent: pa.Table, blocks: Iterable[pa.Table], columns: list[Column]) -> EqualRows:
    """`blocks` hold the stored rows in order, and only a few are in memory at a time."""
    groups, stored = np.zeros(len(sent), dtype=np.int64), []
    for part in _parts(blocks, len(sent)):
        found = _compare_part(sent, part, columns)
        stored.append(found.stored)
        if found.stored.max() >= 0:  # Only then has every column split the sent rows.
            groups = found.sent
    return EqualRows(groups, np.concatenate(stored))


def _parts(blocks: Iterable[pa.Table], least_rows: int) -> Iterator[pa.Table]:
    """Each part costs a pass over the sent rows, so it is no smaller than they are."""
    held, rows, size = [], 0, 0
    for block in blocks:
        held.append(block)
        rows, size = rows + len(block), size + block.nbytes
        if rows >= least_rows and size >= _PART_BYTES:
            yield pa.concat_tables(held)
            held, rows, size = [], 0, 0
    if held:
        yield pa.concat_tables(held)


def _compare_part(sent: pa.Table, stored: pa.Table, columns: list[Column]) -> EqualRows:
    """Each column splits the groups further. Most stored rows drop out after one or two."""
    places = np.arange(len(stored))
    ours, theirs = np.zeros(len(sent), dtype=np.int64), np.zeros(len(stored), dtype=np.int64)
    for column in sorted(columns, key=lambda each: each.kind in _READ_AS_VALUES):
        left = stored[column.name].take(places)
        values = _value_numbers(pa.chunked_array([*sent[column.name].chunks, *left.chunks]), column)
        pairs = np.append(ours, theirs) * (int(values.max()) + 1) + values
        # Groups are numbered as they first come, and the sent rows come first.
        groups = pc.dictionary_encode(pairs).indices.to_numpy().astype(np.int64)
        ours, theirs = groups[: len(sent)], groups[len(sent) :]
        is_left = theirs <= ours.max()
        places, theirs = places[is_left], theirs[is_left]
        if not len(places):
            break
    by_row = np.full(len(stored), -1, dtype=np.int64)
    by_row[places] = theirs
    return EqualRows(ours, by_row)


def _value_numbers(cells: pa.ChunkedArray, column: Column) -> NDArray[np.int64]:
    """One number for each value, however it was saved: a spreadsheet writes 4.20 as 4.2."""
    encoded = pc.dictionary_encode(cells.cast(pa.large_string())).combine_chunks()
    texts = pc.replace_substring(pc.utf8_trim_whitespace(encoded.dictionary), "\r\n", "\n")
    if column.kind in _READ_AS_VALUES:
        read = typed_frame(pa.table({column.name: texts.cast(pa.string())}), [column])
        values = pa.array(read[column.name]).cast(texts.type)
        if column.kind == ColumnKind.NUMBER:
            is_short = pc.less_equal(pc.count_substring_regex(texts, r"\d"), _EXACT_DIGITS)
            values = pc.if_else(is_short, values, None)
        texts = pc.coalesce(values, texts)
    numbers = pc.dictionary_encode(texts).indices.take(encoded.indices)
    return np.asarray(numbers, dtype=np.int64)
