"""One model's sentence embeddings, by a hash of each text."""

from collections import ChainMap
from collections.abc import Iterable, Sequence
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from rowcall.learning.arrays import Matrix
from rowcall.learning.features.text_models import TextModel

Keys = NDArray[np.uint64]
Vectors = NDArray[np.float16]

MOST_TEXTS = 200_000
"""Distinct texts in one table. The default models' vectors for them take 150 MB."""


class Embeddings:
    """One thread may add while others read."""

    def __init__(self, model: TextModel) -> None:
        self.model = model
        self._vectors: dict[int, Vectors] = {}

    @property
    def count(self) -> int:
        return len(self._vectors)

    def add(self, keys: Keys, vectors: Vectors) -> None:
        self._vectors.update(zip(keys.tolist(), vectors, strict=True))

    def missing(self, texts: Sequence[str]) -> list[str]:
        keys = text_keys(texts).tolist()
        return [text for text, key in zip(texts, keys, strict=True) if key not in self._vectors]

    def embed(self, texts: Sequence[str]) -> tuple[Keys, Vectors]:
        """What `add` takes. It blocks, and may download the model."""
        return text_keys(texts), self.model.embed(texts).astype(np.float16)

    def vectors(self, texts: Sequence[str]) -> Matrix:
        """Zero for a blank. Those that the store lacks are embedded, and not kept."""
        fresh = Embeddings(self.model)
        if missing := self.missing([text for text in texts if text]):
            fresh.add(*self.embed(missing))
        known = ChainMap(self._vectors, fresh._vectors)
        blank = np.zeros_like(next(iter(self._vectors.values())))
        found = [known.get(key, blank) for key in text_keys(texts).tolist()]
        return np.array(found, dtype=np.float32)


def text_keys(texts: Iterable[str]) -> Keys:
    digests = (blake2b(text.encode(errors="replace"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<u8").copy()
