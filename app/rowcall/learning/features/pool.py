"""The table that is being labeled, as the models see it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rowcall.learning.arrays import Ints
from rowcall.learning.features.embeddings import MOST_TEXTS, Embeddings
from rowcall.learning.features.table import Features, TableEncoder, text_columns
from rowcall.learning.features.text import Texts

SAMPLE_ROWS = 20_000
PRECOMPUTED_CELLS = 20_000_000


class Pool:
    """A text column uses `embeddings` if they hold all of its texts, and TF-IDF otherwise.

    `missing_texts` lists what they lack, or nothing if the table has over `MOST_TEXTS` texts.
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
        texts = {name: Texts.of(frame[name]) for name in text_columns(sample)}
        missing = _missing_texts(texts, embeddings)
        self.missing_texts = list(dict.fromkeys(t for column in missing.values() for t in column))
        self.embedded_columns = [name for name in missing if not missing[name]]
        embedded = dict.fromkeys(self.embedded_columns, embeddings) if embeddings else {}
        self.encoder = TableEncoder(sample, seed, embedded, flags_spikes)
        self._table = self.encoder.bind(frame, texts)
        if self._size * self.features(rows[:1]).dense.shape[1] <= PRECOMPUTED_CELLS:
            whole = self.features(np.arange(self._size)).dense
            self._table = replace(self._table, readers=[lambda rows: whole[rows]])

    def __len__(self) -> int:
        return self._size

    def features(self, rows: Ints) -> Features:
        return self._table.read(rows)


def _missing_texts(texts: dict[str, Texts], store: Embeddings | None) -> dict[str, list[str]]:
    """For each column that may use embeddings, the texts that the store lacks."""
    if store is None or sum(len(column.distinct) for column in texts.values()) > MOST_TEXTS:
        return {}
    return {name: store.missing(column.distinct.tolist()) for name, column in texts.items()}
