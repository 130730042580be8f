"""TF-IDF of a text's words, pairs of words and runs of letters, in any script.

A term is a stretch of the text, known by its hash. All of a block's terms are hashed at once, many
times faster than scikit-learn's vectorizers, which make a Python string of each.
"""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from sklearn.preprocessing import normalize

from rowcall.learning.arrays import Ints
from rowcall.learning.features.depth import SKIM, Depth

RUNS = (3, 4, 5)
"""Their lengths. They link inflections and misspellings, and read Thai, which has no spaces."""
RUN_LETTERS = 300
"""Runs are most of the work, so only those at the start of a long text count."""
BLOCK_BYTES = 100_000

_STANDS_ALONE = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{P}\p{S}]"
_BUCKET_BITS = 20
"""For each kind of term. Few of the kept terms then share a bucket with another."""
_BASE = 0x9E3779B97F4A7C15

Hashes = NDArray[np.uint64]


class Terms:
    """Of rows of texts. A word in one column is another term than that word in the next."""

    def __init__(self, texts: pa.Table, depth: Depth = SKIM) -> None:
        weights = np.array(depth.weights, dtype=np.float32)
        sizes = [column.nbytes for column in texts.columns]
        self._joined = int(np.argmax(sizes)) if depth.joins_columns else None
        every = np.arange(len(weights) << _BUCKET_BITS, dtype=np.int32)
        frequencies = np.zeros(len(every), dtype=np.int32)
        for block in _counts(self._read(texts), every, len(every)):
            np.add.at(frequencies, block.indices, np.int32(1))
        found = np.flatnonzero(frequencies) if frequencies.any() else np.zeros(1, dtype=np.int64)
        kept = found[np.argsort(-frequencies[found], kind="stable")[: depth.terms]]
        self._columns = np.full(len(every), -1, dtype=np.int32)
        self._columns[kept] = np.arange(len(kept))
        rarity = 1 + np.log((1 + len(texts)) / (1 + frequencies[kept]), dtype=np.float32)
        self._weights = rarity * weights[kept >> _BUCKET_BITS]

    def vectors(self, texts: pa.Table) -> csr_array:
        """Rows of length one, or zero for a text with no known term. Common terms come first."""
        blocks = _counts(self._read(texts), self._columns, len(self._weights))
        counts = vstack(list(blocks), format="csr")
        counts.data = (1 + np.log(counts.data)) * self._weights[counts.indices]
        return normalize(counts, copy=False) if len(texts) else counts

    def _read(self, texts: pa.Table) -> pa.Table:
        if (place := self._joined) is None:
            return texts
        cells = [column.cast(pa.large_string()) for column in texts.columns]
        cells.append(cells.pop(place))
        joined = pc.binary_join_element_wise(*cells, pa.scalar(" ", pa.large_string()))
        return texts.set_column(place, texts.column_names[place], joined)


def _counts(texts: pa.Table, columns: NDArray[np.int32], width: int) -> Iterator[csr_array]:
    """A block of rows at a time."""
    yield csr_array((0, width), dtype=np.float32)
    size = 1 + BLOCK_BYTES * len(texts) // max(1, texts.nbytes)
    for first in range(0, len(texts), size):
        block = texts[first : first + size]
        found = (each for place, own in enumerate(block.columns) for each in _terms(own, place))
        rows, buckets = map(np.concatenate, zip(*found, strict=True))
        places = columns[buckets]
        cells, counts = np.unique((rows << 32 | places)[places >= 0], return_counts=True)
        starts = np.searchsorted(cells, np.arange(len(block) + 1) << 32).astype(np.int32)
        parts = counts.astype(np.float32), cells.astype(np.int32), starts
        yield csr_array(parts, (len(block), width))


def _terms(texts: pa.ChunkedArray, column: int) -> Iterator[tuple[Ints, Ints]]:
    """The row and the bucket of each term, a kind at a time."""
    spaced = pc.utf8_lower(pc.utf8_normalize(texts, "NFKC"))
    spaced = pc.replace_substring_regex(spaced, _STANDS_ALONE, r" \0 ")
    padded = [f" {' '.join(text.split())} " for text in spaced.to_pylist()]
    letters = np.frombuffer("".join(padded).encode("utf-32-le"), dtype="<u4")
    sizes = np.array([len(text) for text in padded])
    rows = np.repeat(np.arange(len(padded)), sizes)
    spaces = np.flatnonzero(letters == ord(" "))
    early = np.flatnonzero(np.arange(len(rows)) - (np.cumsum(sizes) - sizes)[rows] < RUN_LETTERS)
    exact = _Stretches(letters)
    # To a run all digits are alike, so that it sees the shape of a price or a phone number.
    shapes = _Stretches(np.where((letters >= ord("0")) & (letters <= ord("9")), ord("0"), letters))
    for kind, stretches, firsts, lasts in (
        (0, exact, spaces[:-1], spaces[1:]),
        (1, exact, spaces[:-2], spaces[2:]),
        *((2, shapes, early[: 1 - length], early[length - 1 :]) for length in RUNS),
    ):
        is_term = (rows[firsts] == rows[lasts]) & (lasts - firsts > 1)
        firsts, lasts = firsts[is_term], lasts[is_term]
        yield rows[firsts], kind << _BUCKET_BITS | stretches.buckets(firsts, lasts) ^ column


class _Stretches:
    """Polynomial hashes modulo 2⁶⁴, from running sums (Karp and Rabin, 1987)."""

    def __init__(self, letters: NDArray[np.uint32]) -> None:
        powers, self._inverses = (
            np.cumprod(np.full(len(letters), pow(_BASE, sign, 2**64), dtype=np.uint64))
            for sign in (1, -1)
        )
        self._sums: Hashes = np.append(np.uint64(0), np.cumsum(letters * powers))

    def buckets(self, firsts: Ints, lasts: Ints) -> Ints:
        hashes = (self._sums[lasts + 1] - self._sums[firsts]) * self._inverses[firsts]
        return np.asarray(
            (hashes * np.uint64(_BASE) >> np.uint64(64 - _BUCKET_BITS)).astype(np.int64)
        )
