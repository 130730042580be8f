"""The encoders of all of a table's columns, as one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rowcall.learning.arrays import Ints, Matrix
from rowcall.learning.features.embeddings import Embeddings
from rowcall.learning.features.encoders import Categories, Dates, Encoder, Numbers, Reader
from rowcall.learning.features.text import Text, TextReaders, Texts, TextVectors

ONE_HOT_COLUMNS = 1_000
TEXT_COLUMNS = 256

_NUMBERS, _DATES, _CATEGORIES = ["number", "bool"], ["datetime", "datetimetz"], ["category"]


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


@dataclass(frozen=True)
class EncodedTable:
    readers: list[Reader]
    texts: list[TextReaders]

    def read(self, rows: Ints) -> Features:
        blocks = [read(rows) for read in self.readers] or [np.zeros((len(rows), 1), np.float32)]
        dense = blocks[0] if len(blocks) == 1 else np.hstack(blocks)
        return Features(dense, lambda: [text.vectors(rows) for text in self.texts])


class TableEncoder:
    """The frame's dtypes give the kinds: numbers, datetimes, categories, and strings for text.

    The text columns in `embedded` use those embeddings, and the others TF-IDF. `flags_spikes`
    marks very common values among numbers.
    """

    def __init__(
        self,
        sample: pd.DataFrame,
        seed: int,
        embedded: Mapping[str, Embeddings],
        flags_spikes: bool,
    ) -> None:
        numbers, dates, categories = map(sample.select_dtypes, (_NUMBERS, _DATES, _CATEGORIES))
        levels = _share(ONE_HOT_COLUMNS, len(categories.columns), most=128)
        self._encoders: list[Encoder] = [] if numbers.empty else [Numbers(numbers, flags_spikes)]
        self._encoders += [Dates(dates[name]) for name in dates]
        self._encoders += [Categories(categories[name], levels) for name in categories]
        names = text_columns(sample)
        width = _share(TEXT_COLUMNS, len(names), most=96)
        self._texts = [Text(sample[name], width, seed, embedded.get(name)) for name in names]

    def encode(self, frame: pd.DataFrame) -> Features:
        """Of a frame with the sample's columns."""
        texts = {text.name: Texts.of(frame[text.name]) for text in self._texts}
        return self.bind(frame, texts).read(np.arange(len(frame)))

    def bind(self, frame: pd.DataFrame, texts: Mapping[str, Texts]) -> EncodedTable:
        text_readers = [text.bind(texts[text.name]) for text in self._texts]
        readers = [encoder.bind(frame) for encoder in self._encoders]
        return EncodedTable(readers + [text.summary for text in text_readers], text_readers)


def text_columns(frame: pd.DataFrame) -> list[str]:
    return list(frame.select_dtypes(exclude=[*_NUMBERS, *_DATES, *_CATEGORIES]))


def _share(total: int, columns: int, most: int) -> int:
    """How many features each of so many columns gets, so that a wide table stays workable."""
    return min(most, max(4, total // max(1, columns)))
