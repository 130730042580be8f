"""The table that is being labeled, as the models see it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import log2

import numpy as np
import pandas as pd
import pyarrow as pa

from rowcall.learning.arrays import Ints, no_rows
from rowcall.learning.features.depth import SKIM, Depth
from rowcall.learning.features.embeddings import MOST_TEXTS, Embeddings
from rowcall.learning.features.names import NamedClass, spelled_out
from rowcall.learning.features.table import Features, TableEncoder, text_columns, worded_categories
from rowcall.learning.features.text import (
    TEXT_CHARACTERS,
    TextEncoder,
    Texts,
    TextVectors,
    openings,
)
from rowcall.learning.features.text_models import JUDGED_TEXTS, TextModel, model_for

SAMPLE_ROWS = 20_000
PRECOMPUTED_CELLS = 20_000_000
COLUMN_BITS = 2
"""What a column of numbers, dates or categories is taken to tell."""

Stores = Callable[[TextModel], Embeddings]


@dataclass(frozen=True)
class Reading:
    """For a method that reads the meaning of texts, of categories and of the classes' names."""

    classes: Sequence[NamedClass] = ()
    stores: Stores | None = None
    """None where nothing can be embedded."""
    depth: Depth = SKIM


class Pool:
    """Its text has embeddings only once the store holds them all.

    `missing_texts` are the rest, shortest first, since texts of one length are embedded faster.
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        seed: int,
        reading: Reading | None = None,
        *,
        flags_spikes: bool = False,
    ):
        self._size = len(frame)
        rows = np.random.default_rng(seed).permutation(self._size)[:SAMPLE_ROWS]
        sample = frame.iloc[rows]
        columns = text_columns(sample) + (worded_categories(sample) if reading else [])
        self.texts = (
            Texts.of(frame[columns], reading.depth if reading else SKIM) if columns else None
        )
        self._other_columns = len(frame.columns) - len(text_columns(sample))
        self.reading = reading if self.texts else None
        self.text_rows = no_rows()
        """One row for each of the sample's texts."""
        self.embeddings: Embeddings | None = None
        self.missing_texts: list[str] = []
        self.class_vectors: TextVectors | None = None
        """What the classes' names and descriptions say, if anything."""
        text = self._read(self.texts, rows, seed, reading or Reading()) if self.texts else None
        self.encoder = TableEncoder(sample, text, columns, flags_spikes)
        self._table = self.encoder.bind(frame, self.texts)
        plain = replace(self._table, text=None)
        if plain.readers and self._size * plain.read(rows[:1]).dense.size <= PRECOMPUTED_CELLS:
            whole = plain.read(np.arange(self._size)).dense
            self._table = replace(self._table, readers=[lambda rows: whole[rows]])

    def __len__(self) -> int:
        return self._size

    def features(self, rows: Ints) -> Features:
        return replace(self._table.read(rows), rows=rows)

    @property
    def is_embedded(self) -> bool:
        return self.encoder.text is not None and self.encoder.text.store is not None

    @property
    def text_share(self) -> float:
        """A guess at how much of what a row says is in its text: 0 with none, 1 with no more."""
        bits = log2(len(self.text_rows) + 1)
        return bits and bits / (bits + COLUMN_BITS * self._other_columns)

    @property
    def text_reading(self) -> str | None:
        """In the owner's words."""
        if (text := self.encoder.text) is None:
            return None
        if text.store is None:
            return "Text is read by its words and letters, without embeddings."
        return f"Text is read by its words and letters, and {text.store.model.description}."

    def _read(self, texts: Texts, rows: Ints, seed: int, reading: Reading) -> TextEncoder:
        self.text_rows = rows[~pd.Index(texts.places[rows]).duplicated()]
        sample = texts.distinct.take(texts.places[self.text_rows])
        descriptions = [each.description[:TEXT_CHARACTERS] for each in reading.classes]
        said, store = pa.table([spelled_out(reading.classes), descriptions], ["name", "more"]), None
        if reading.stores and len(texts.distinct) <= MOST_TEXTS:
            store = self._store(reading.stores, _cells(texts.distinct), sample, _cells(said))
        text = TextEncoder(sample, seed, store, reading.depth)
        self.class_vectors = text.of_classes(said) if _cells(said) else None
        return text

    def _store(
        self, stores: Stores, cells: list[str], sample: pa.Table, said: list[str]
    ) -> Embeddings | None:
        if not 0 < len(cells) <= MOST_TEXTS:
            return None
        rows = [" ".join(row.values()) for row in sample[:JUDGED_TEXTS].to_pylist()]
        self.embeddings = store = stores(model_for(rows, len(cells)))
        missing = store.missing(cells)
        self.missing_texts = list(dict.fromkeys(store.missing(said) + sorted(missing, key=len)))
        return None if missing else store


def _cells(table: pa.Table) -> list[str]:
    """Each that is not blank, once."""
    cells = (cell for column in table.columns for cell in openings(column.unique()))
    return list(dict.fromkeys(filter(None, cells)))
