"""Text columns: a full vector for each text, and a short summary for models that need one."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.utils.extmath import randomized_svd

from rowcall.learning.arrays import Ints, Matrix
from rowcall.learning.features.embeddings import Embeddings
from rowcall.learning.features.encoders import Reader

TextVectors = Any
"""Rows of length one, or zero for a blank: dense for embeddings, sparse for TF-IDF."""

TEXT_SAMPLE = 10_000
TEXT_CHARACTERS = 1_000
MOST_TERMS = 30_000
STEM_LETTERS = 4
KEPT_TEXTS = 100_000
SUMMARY_WEIGHT = 3
"""A text then weighs about as much as a few number columns."""

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


@dataclass(frozen=True)
class Texts:
    """A column as its distinct texts, shortened, and each row's place among them."""

    places: Ints
    distinct: pd.Index

    @classmethod
    def of(cls, column: pd.Series) -> "Texts":
        return cls(*pd.factorize(column.astype("string").fillna("").str[:TEXT_CHARACTERS]))


@dataclass(frozen=True)
class TextReaders:
    summary: Reader
    vectors: Callable[[Ints], TextVectors]


class Text:
    """Sentence embeddings if a store is given, and otherwise TF-IDF of words and their stems."""

    def __init__(self, sample: pd.Series, width: int, seed: int, store: Embeddings | None) -> None:
        self.name = sample.name
        self._store = store
        texts = Texts.of(sample.iloc[:TEXT_SAMPLE]).distinct.tolist()
        if store is None:
            self._terms = TfidfVectorizer(
                analyzer=_terms, sublinear_tf=True, max_features=MOST_TERMS, dtype=np.float32
            )
            # The marker keeps the vocabulary from being empty when no cell holds a word.
            vectors = self._terms.fit_transform([*texts, "_ __"])
        else:
            vectors = store.vectors(texts).astype(np.float32)
        axes = randomized_svd(vectors, min(width, *vectors.shape), n_iter=3, random_state=seed)[2]
        self._projection = np.ascontiguousarray(SUMMARY_WEIGHT * axes.T, dtype=np.float32)

    def bind(self, texts: Texts) -> TextReaders:
        """Each distinct text is summarised once, when first read."""
        vectors_at = self._vector_reader(texts.distinct)
        summaries = np.zeros((len(texts.distinct), self._projection.shape[1]), dtype=np.float32)
        ready = np.zeros(len(summaries), dtype=bool)

        def summary(rows: Ints) -> Matrix:
            wanted = texts.places[rows]
            new = np.unique(wanted[~ready[wanted]])
            if len(new):
                # Two threads may both get here. They write the same values, so no lock is needed.
                summaries[new] = vectors_at(new) @ self._projection
                ready[new] = True
            return np.asarray(summaries[wanted])

        return TextReaders(summary, lambda rows: vectors_at(texts.places[rows]))

    def _vector_reader(self, distinct: pd.Index) -> Callable[[Ints], TextVectors]:
        if self._store is None and len(distinct) > KEPT_TEXTS:
            return lambda places: self._vectors(distinct[places])
        whole = cache(lambda: self._vectors(distinct))
        return lambda places: whole()[places].astype(np.float32, copy=False)

    def _vectors(self, texts: pd.Index) -> TextVectors:
        if self._store is None:
            return self._terms.transform(texts.tolist())
        return self._store.vectors(texts.tolist())


def _terms(text: str) -> list[str]:
    """A word's first letters link its inflections and most of its misspellings."""
    words = _WORD.findall(text.lower())
    return words + [f"{word[:STEM_LETTERS]}-" for word in words if len(word) >= STEM_LETTERS]
