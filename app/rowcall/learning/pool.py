"""A table as the models see it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rowcall.learning.embeddings import MOST_TEXTS, Embeddings
from rowcall.learning.encoders import Categories, Dates, Encoder, Matrix, Numbers, Reader
from rowcall.learning.method import Ints
from rowcall.learning.text import Text, TextReaders, Texts, TextVectors

SAMPLE_ROWS = 20_000
ONE_HOT_COLUMNS = 1_000
TEXT_COLUMNS = 256
PRECOMPUTED_CELLS = 20_000_000


@dataclass(frozen=True)
class Features:
    dense: Matrix
    """Finite, of shape (rows, columns), with at least one column. Texts are summarised."""
    read_texts: Callable[[], list[TextVectors]] = list

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, index: np.ndarray | slice) -> "Features":
        return Features(self.dense[index], lambda: [block[index] for block in self.texts])

    @cached_property
    def texts(self) -> list[TextVectors]:
        """The full vectors of each text column, read only for the models that use them."""
        return self.read_texts()


class Pool:
    """The frame's dtypes give the kinds: numbers, datetimes, categories, and strings for text.

    A text column uses `embeddings` if they hold all of its texts, and TF-IDF otherwise.
    `missing_texts` lists what they lack, or nothing if the table has over `MOST_TEXTS` texts.
    `flags_spikes` marks very common values among numbers.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        seed: int,
        embeddings: Embeddings | None = None,
        *,
        flags_spikes: bool = False,
    ):
        self._size = len(frame)
        rows = np.random.default_rng(seed).permutation(self._size)[:SAMPLE_ROWS]
        sample = frame.iloc[rows]
        self._encoders, text_columns = _fit_encoders(sample, flags_spikes)
        texts = {name: Texts.of(frame[name]) for name in text_columns}
        missing = _missing_texts(texts, embeddings)
        self.missing_texts = list(dict.fromkeys(t for column in missing.values() for t in column))
        self.embedded_columns = [name for name in missing if not missing[name]]
        width = _share(TEXT_COLUMNS, text_columns, most=96)
        self._texts = [
            Text(sample[name], width, seed, embeddings if name in self.embedded_columns else None)
            for name in texts
        ]
        self._readers, self._text_readers = self._bind(frame, texts)
        if self._size * self.features(rows[:1]).dense.shape[1] <= PRECOMPUTED_CELLS:
            whole = self.features(np.arange(self._size)).dense
            self._readers = [lambda rows: whole[rows]]

    def __len__(self) -> int:
        return self._size

    def features(self, rows: Ints) -> Features:
        return _read(self._readers, self._text_readers, rows)

    def encode(self, frame: pd.DataFrame) -> Features:
        """The features of rows that are not in the pool, from a frame with the same columns."""
        texts = {text.name: Texts.of(frame[text.name]) for text in self._texts}
        return _read(*self._bind(frame, texts), np.arange(len(frame)))

    def _bind(
        self, frame: pd.DataFrame, texts: dict[str, Texts]
    ) -> tuple[list[Reader], list[TextReaders]]:
        text_readers = [text.bind(texts[text.name]) for text in self._texts]
        readers = [encoder.bind(frame) for encoder in self._encoders]
        return readers + [text.summary for text in text_readers], text_readers


def _read(readers: list[Reader], texts: list[TextReaders], rows: Ints) -> Features:
    blocks = [read(rows) for read in readers] or [np.zeros((len(rows), 1), dtype=np.float32)]
    dense = blocks[0] if len(blocks) == 1 else np.hstack(blocks)
    return Features(dense, lambda: [text.vectors(rows) for text in texts])


def _fit_encoders(sample: pd.DataFrame, flags_spikes: bool) -> tuple[list[Encoder], pd.DataFrame]:
    """The encoders of all but the text columns, and those columns."""
    if sample.empty:
        return [], pd.DataFrame()
    numbers = sample.select_dtypes(["number", "bool"])
    dates = sample.select_dtypes(["datetime", "datetimetz"])
    categories = sample.select_dtypes("category")
    levels = _share(ONE_HOT_COLUMNS, categories, most=128)
    encoders: list[Encoder] = [] if numbers.empty else [Numbers(numbers, flags_spikes)]
    encoders += [Dates(dates[name]) for name in dates]
    encoders += [Categories(categories[name], levels) for name in categories]
    return encoders, sample.drop(columns=[*numbers, *dates, *categories])


def _missing_texts(texts: dict[str, Texts], store: Embeddings | None) -> dict[str, list[str]]:
    """For each column that may use embeddings, the texts that the store lacks."""
    if store is None or sum(len(column.distinct) for column in texts.values()) > MOST_TEXTS:
        return {}
    return {name: store.missing(column.distinct.tolist()) for name, column in texts.items()}


def _share(total: int, columns: pd.DataFrame, most: int) -> int:
    """How many features each of these columns gets, so that a wide table stays workable."""
    return min(most, max(4, total // max(1, len(columns.columns))))
