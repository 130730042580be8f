"""A row's text, from all of its text columns: what it means, and the terms that it holds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn.utils.extmath import randomized_svd

from rowcall.learning.arrays import Ints, Matrix, unit_rows
from rowcall.learning.features.depth import SKIM, Depth
from rowcall.learning.features.embeddings import Embeddings
from rowcall.learning.features.terms import Terms

TEXT_CHARACTERS = SKIM.characters
"""What is embedded of a cell. It is the same at any depth, so stored vectors serve all methods."""
SAMPLE_TEXTS = 5_000
"""They show the table's topics and clusters."""
TOPICS, EMBEDDING_AXES = 128, 256
TOPIC_WEIGHT, TOPIC_POWER = 0.58, 0.8
"""Against 1 for the embedding, and the power of its variance that a topic is scaled by. Tuned."""
NEIGHBOURS, NEIGHBOUR_WEIGHT, NEIGHBOUR_SHARPNESS = 16, 0.6, 8
"""A meaning is drawn towards those of the nearest texts, which tightens clusters. Tuned."""
BLOCK_TEXTS = 1_024


@dataclass(frozen=True)
class Texts:
    """Some columns as their distinct rows, shortened, and each row's place among those."""

    places: Ints
    distinct: pa.Table

    @classmethod
    def of(cls, frame: pd.DataFrame, depth: Depth) -> Texts:
        places, columns = np.zeros(len(frame), dtype=np.int64), []
        for _, column in frame.items():
            columns.append(column.astype("string[pyarrow]").fillna("").str[: depth.characters])
            places = pd.factorize(places * len(frame) + pd.factorize(columns[-1])[0])[0]
        firsts = np.unique(places, return_index=True)[1]
        cells = [pa.array(column.iloc[firsts], pa.large_string()) for column in columns]
        return cls(places, pa.table(cells, list(map(str, frame))).combine_chunks())


def openings(column: pa.Array | pa.ChunkedArray) -> list[str]:
    return [cell[:TEXT_CHARACTERS] for cell in column.to_pylist()]


@dataclass(frozen=True)
class TextVectors:
    """Both have rows of length one, unless a row's text says nothing."""

    meanings: Matrix
    terms: csr_array

    def __len__(self) -> int:
        return len(self.meanings)

    def __getitem__(self, index: np.ndarray | slice) -> TextVectors:
        return TextVectors(self.meanings[index], self.terms[index])


class _View:
    """Centres vectors on a sample's, and turns them to its principal axes."""

    def __init__(self, sample: Matrix, width: int, power: float) -> None:
        self._centre = unit_rows(sample).mean(axis=0)
        centred = unit_rows(unit_rows(sample) - self._centre)
        variances, axes = (each[..., -width:] for each in np.linalg.eigh(centred.T @ centred))
        self._axes = axes * (variances / (variances.mean() + 1e-9) + 0.3) ** power

    def __call__(self, vectors: Matrix) -> Matrix:
        is_said = vectors.any(axis=1, keepdims=True)
        return unit_rows((unit_rows(vectors) - is_said * self._centre) @ self._axes)


class TextEncoder:
    """A meaning joins a text's topics (latent semantic analysis) to its embedding, if any."""

    def __init__(self, sample: pa.Table, seed: int, store: Embeddings | None, depth: Depth) -> None:
        self.store, self.depth, self.terms = store, depth, Terms(sample, depth)
        sample = sample[:SAMPLE_TEXTS]
        terms = self.terms.vectors(sample)
        self.bytes_a_text = (terms.data.nbytes + terms.indices.nbytes) / len(sample)
        terms = _common(terms)
        topics = randomized_svd(terms, min(TOPICS, *terms.shape), n_iter=2, random_state=seed)[2]
        self._topics = np.ascontiguousarray(topics.T)
        self._topic_view = _View(terms @ self._topics, TOPICS, TOPIC_POWER)
        # A description then counts for more than its title, as it would if the two were joined.
        self._weights = [column.nbytes**0.5 for column in sample.columns]
        if (embedded := self._embedded(sample, self._weights)) is not None:
            self._embedding_view = _View(embedded, EMBEDDING_AXES, 0)
        own = self._joined(terms, embedded)
        self._order = np.argsort(-own.var(axis=0), kind="stable")
        self._others = np.ascontiguousarray(own[:, self._order])
        self.width = len(self._order)

    def meanings(self, texts: pa.Table, terms: csr_array) -> Matrix:
        """With the axes of most variance first."""
        own = self._joined(terms, self._embedded(texts, self._weights))[:, self._order]
        likeness = own @ self._others.T
        likeness[likeness > 0.995] = -1  # Itself.
        count = min(NEIGHBOURS, len(self._others))
        nearest = np.argpartition(likeness, -count, axis=1)[:, -count:]
        likeness = np.take_along_axis(likeness, nearest, axis=1)
        shares = softmax(NEIGHBOUR_SHARPNESS * likeness, axis=1) * (likeness > 0)
        return unit_rows(own + NEIGHBOUR_WEIGHT * (shares[:, None] @ self._others[nearest])[:, 0])

    def of_classes(self, said: pa.Table) -> TextVectors:
        """From a row of texts for each class. One that is not embedded yet counts by its terms."""
        joined = [" ".join(row.values()) for row in said.to_pylist()]
        terms = self.terms.vectors(pa.table({str(n): joined for n in range(len(self._weights))}))
        if self.store:
            columns = said.to_pydict().values()
            lacking = {text for column in columns for text in self.store.missing(column)}
            kept = [["" if text in lacking else text for text in column] for column in columns]
            said = pa.table(kept, said.column_names)
        embedded = self._embedded(said, [1] * said.num_columns)
        return TextVectors(self._joined(terms, embedded)[:, self._order], terms)

    def _embedded(self, texts: pa.Table, weights: list[float]) -> Matrix | None:
        if self.store is None:
            return None
        each = (self.store.vectors(openings(column)) for column in texts.columns)
        return np.asarray(sum(map(np.multiply, each, weights, strict=False)), dtype=np.float32)

    def _joined(self, terms: csr_array, embedded: Matrix | None) -> Matrix:
        topics = self._topic_view(_common(terms) @ self._topics)
        if embedded is None:
            return topics
        return unit_rows(np.hstack([self._embedding_view(embedded), TOPIC_WEIGHT * topics]))


def _common(terms: csr_array) -> csr_array:
    """Rarer terms add little to the topics, and each would take a weight for every one."""
    return terms[:, : SKIM.terms] if terms.shape[1] > SKIM.terms else terms


class EncodedTexts:
    """A table's texts. The meaning of each distinct one is worked out once, when first read."""

    def __init__(self, encoder: TextEncoder, texts: Texts) -> None:
        self._encoder, self._texts = encoder, texts
        self._meanings = np.zeros((len(texts.distinct), encoder.width), dtype=np.float16)
        self._is_ready = np.zeros(len(texts.distinct), dtype=bool)

    def meanings(self, rows: Ints, width: int | None = None) -> Matrix:
        wanted = self._texts.places[rows]
        new = np.unique(wanted[~self._is_ready[wanted]])
        for first in range(0, len(new), BLOCK_TEXTS):
            # Two threads may both get here. They write the same values, so no lock is needed.
            block = new[first : first + BLOCK_TEXTS]
            texts = self._texts.distinct.take(block)
            self._meanings[block] = self._encoder.meanings(texts, self._terms(block))
            self._is_ready[block] = True
        return self._meanings[wanted, :width].astype(np.float32)

    def vectors(self, rows: Ints) -> TextVectors:
        return TextVectors(self.meanings(rows), self._terms(self._texts.places[rows]))

    def _terms(self, places: Ints) -> csr_array:
        if self._kept_terms is None:
            return self._encoder.terms.vectors(self._texts.distinct.take(places))
        return self._kept_terms[places]

    @cached_property
    def _kept_terms(self) -> csr_array | None:
        encoder, every = self._encoder, self._texts.distinct
        fits = len(every) * encoder.bytes_a_text <= encoder.depth.kept_bytes
        return encoder.terms.vectors(every) if fits else None
