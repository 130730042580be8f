"""Every method by name, with what it needs from the loop."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rowcall.learning.features.embeddings import Embeddings, embed
from rowcall.learning.features.pool import Pool
from rowcall.learning.methods.auto import Auto
from rowcall.learning.methods.autoasl import AutoAsl
from rowcall.learning.methods.base import Method
from rowcall.learning.methods.sls2 import BASELINES, Sls2
from rowcall.learning.models.cross_validation import CrossValidation, CrossValidator
from rowcall.learning.task import Task


@dataclass(frozen=True)
class MethodSpec:
    build: Callable[[Task, Any], Method]
    """From the task and the method's settings."""
    is_stream: bool = False
    """It reads the rows in an order of its own, and ranks no candidates."""
    is_published: bool = True
    """It asks what its paper asks, so without `reask` second looks wait for the audit."""
    cross_validate: CrossValidator = CrossValidation
    """It judges the labels that the method learns from."""
    embeds_text: bool = False
    flags_spikes: bool = False
    """Very common numbers get features of their own. Those hurt AutoASL."""

    def pool(self, frame: pd.DataFrame, seed: int, store: Embeddings | None = None) -> Pool:
        return Pool(
            frame, seed, store if self.embeds_text else None, flags_spikes=self.flags_spikes
        )

    def embedded_pool(self, frame: pd.DataFrame, seed: int) -> Pool:
        """A live project embeds its texts while people label. This does it first, or raises."""
        store = Embeddings()
        pool = self.pool(frame, seed, store)
        if not pool.missing_texts:
            return pool
        store.add(*embed(pool.missing_texts))
        return self.pool(frame, seed, store)


METHODS = {
    "auto": MethodSpec(Auto, is_published=False, embeds_text=True, flags_spikes=True),
    "autoasl": MethodSpec(AutoAsl),
    "sls2": MethodSpec(Sls2, is_stream=True),
    **{name: MethodSpec(build, is_stream=True) for name, build in BASELINES.items()},
}
