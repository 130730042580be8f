"""The encoders of all of a table's columns, as one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from rowcall.learning.arrays import Ints, Matrix
from rowcall.learning.features.encoders import Categories, Dates, Encoder, Numbers, Reader
from rowcall.learning.features.names import words_in
from rowcall.learning.features.text import EncodedTexts, TextEncoder, Texts, TextVectors

ONE_HOT_COLUMNS = 1_000
SUMMARY_WIDTH = 96
"""Of the text, for models of all columns. Beside others it weighs as much as one number."""
LONE_TEXT_WEIGHT = 3
"""With less, a linear model's usual penalty would hold it back too far."""
MOST_LEVELS = 128
VALUES_PER_COLUMN = 4
"""A category with fewer values for each other column is a trait, and not what the row is about."""

_NUMBERS, _DATES, _CATEGORIES = ["number", "bool"], ["datetime", "datetimetz"], ["category"]


@dataclass(frozen=True)
class Features:
    dense: Matrix
    """Finite, of shape (rows, columns), with at least one column. Texts are summarised."""
    read_text: Callable[[], TextVectors] | None = None
    rows: Ints | None = None
    """Their places in the project's table, unless they are from outside it."""

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, index: np.ndarray | slice) -> Features:
        rows = None if self.rows is None else self.rows[index]
        return Features(self.dense[index], self.read_text and (lambda: self.text[index]), rows)

    @cached_property
    def text(self) -> TextVectors:
        """In full, for a table that has any. It is read only for the models that use it."""
        assert self.read_text is not None
        return self.read_text()


@dataclass(frozen=True)
class EncodedTable:
    readers: list[Reader]
    text: EncodedTexts | None

    def read(self, rows: Ints) -> Features:
        blocks = [read(rows) for read in self.readers]
        if self.text:
            blocks.append(
                (1 if blocks else LONE_TEXT_WEIGHT) * self.text.meanings(rows, SUMMARY_WIDTH)
            )
        blocks = blocks or [np.zeros((len(rows), 1), np.float32)]
        dense = blocks[0] if len(blocks) == 1 else np.hstack(blocks)
        return Features(dense, partial(self.text.vectors, rows) if self.text else None)


class TableEncoder:
    """The frame's dtypes give the kinds: numbers, datetimes, categories, and strings for text.

    `flags_spikes` marks very common values among numbers.
    """

    def __init__(
        self,
        sample: pd.DataFrame,
        text: TextEncoder | None,
        read_as_text: list[str],
        flags_spikes: bool,
    ) -> None:
        numbers, dates, categories = map(sample.select_dtypes, (_NUMBERS, _DATES, _CATEGORIES))
        levels = min(MOST_LEVELS, max(4, ONE_HOT_COLUMNS // max(1, len(categories.columns))))
        self._encoders: list[Encoder] = [] if numbers.empty else [Numbers(numbers, flags_spikes)]
        self._encoders += [Dates(dates[name]) for name in dates]
        self._encoders += [Categories(categories[name], levels) for name in categories]
        self.text, self._read_as_text = text, read_as_text

    def encode(self, frame: pd.DataFrame) -> Features:
        """Of a frame with the sample's columns."""
        texts = Texts.of(frame[self._read_as_text], self.text.depth) if self.text else None
        return self.bind(frame, texts).read(np.arange(len(frame)))

    def bind(self, frame: pd.DataFrame, texts: Texts | None) -> EncodedTable:
        text = EncodedTexts(self.text, texts) if self.text and texts else None
        return EncodedTable([encoder.bind(frame) for encoder in self._encoders], text)


def text_columns(frame: pd.DataFrame) -> list[str]:
    return list(frame.select_dtypes(exclude=[*_NUMBERS, *_DATES, *_CATEGORIES]))


def worded_categories(frame: pd.DataFrame) -> list[str]:
    """The columns of names, such as payees. They are read as text, besides being categories."""
    least = min(MOST_LEVELS, VALUES_PER_COLUMN * (len(frame.columns) - 1))
    values = {name: own.dropna().unique() for name, own in frame.select_dtypes(_CATEGORIES).items()}
    return [
        name
        for name, own in values.items()
        if 2 * sum(bool(words_in(str(value))) for value in own) > len(own) >= least
    ]
