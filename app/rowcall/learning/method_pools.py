"""Which features each method gets."""

import pandas as pd

from rowcall.learning.embeddings import Embeddings, embed
from rowcall.learning.pool import Pool


def wants_rich_features(method: str) -> bool:
    """Sentence embeddings, and flags for very common numbers, which hurt AutoASL."""
    return method == "auto"


def pool_for(method: str, frame: pd.DataFrame, seed: int, store: Embeddings | None = None) -> Pool:
    is_rich = wants_rich_features(method)
    return Pool(frame, seed, store if is_rich else None, flags_spikes=is_rich)


def embedded_pool(method: str, frame: pd.DataFrame, seed: int) -> Pool:
    """A live project embeds its texts while people label. This does it first, or raises."""
    store = Embeddings()
    pool = pool_for(method, frame, seed, store)
    if not pool.missing_texts:
        return pool
    store.add(*embed(pool.missing_texts))
    return pool_for(method, frame, seed, store)
