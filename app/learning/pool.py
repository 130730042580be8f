"""A table as the models see it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from app.learning.encoders import Categories, Dates, Encoder, Matrix, Numbers, Reader, Text
from app.learning.method import Ints

SAMPLE_ROWS = 20_000
ONE_HOT_COLUMNS = 1_000
TEXT_COLUMNS = 256
PRECOMPUTED_CELLS = 20_000_000


@dataclass(frozen=True)
class Features:
    dense: Matrix
    """Finite, of shape (rows, columns), with at least one column."""

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, index: np.ndarray | slice) -> "Features":
        return Features(self.dense[index])


class Pool:
    """The frame's dtypes give the kinds: numbers, datetimes, categories, and strings for text."""

    def __init__(self, frame: pd.DataFrame, seed: int) -> None:
        self._size = len(frame)
        sample = np.random.default_rng(seed).permutation(self._size)[:SAMPLE_ROWS]
        self._encoders = _fit_encoders(frame.iloc[sample], seed)
        self._readers = self._bind(frame)
        if self._size * self.features(sample[:1]).dense.shape[1] <= PRECOMPUTED_CELLS:
            whole = self.features(np.arange(self._size)).dense
            self._readers = [lambda rows: whole[rows]]

    def __len__(self) -> int:
        return self._size

    def features(self, rows: Ints) -> Features:
        return _read(self._readers, rows)

    def encode(self, frame: pd.DataFrame) -> Features:
        """The features of rows that are not in the pool, from a frame with the same columns."""
        return _read(self._bind(frame), np.arange(len(frame)))

    def _bind(self, frame: pd.DataFrame) -> list[Reader]:
        return [encoder.bind(frame) for encoder in self._encoders]


def _read(readers: list[Reader], rows: Ints) -> Features:
    blocks = [read(rows) for read in readers] or [np.zeros((len(rows), 1), dtype=np.float32)]
    return Features(blocks[0] if len(blocks) == 1 else np.hstack(blocks))


def _fit_encoders(sample: pd.DataFrame, seed: int) -> list[Encoder]:
    if sample.empty:
        return []
    numbers = sample.select_dtypes(["number", "bool"])
    dates = sample.select_dtypes(["datetime", "datetimetz"])
    categories = sample.select_dtypes("category")
    texts = sample.drop(columns=[*numbers, *dates, *categories])
    levels = _share(ONE_HOT_COLUMNS, categories, most=128)
    text_width = _share(TEXT_COLUMNS, texts, most=96)
    encoders: list[Encoder] = [] if numbers.empty else [Numbers(numbers)]
    encoders += [Dates(dates[name]) for name in dates]
    encoders += [Categories(categories[name], levels) for name in categories]
    encoders += [Text(texts[name], text_width, seed) for name in texts]
    return encoders


def _share(total: int, columns: pd.DataFrame, most: int) -> int:
    """How many features each of these columns gets, so that a wide table stays workable."""
    return min(most, max(4, total // max(1, len(columns.columns))))
