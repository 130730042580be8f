"""Every method by name, with what it needs from the loop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from rowcall.learning.features.depth import CLOSE, SKIM, Depth
from rowcall.learning.features.embeddings import Embeddings
from rowcall.learning.features.names import NamedClass
from rowcall.learning.features.pool import Pool, Reading, Stores
from rowcall.learning.methods.auto import Auto
from rowcall.learning.methods.autoasl import AutoAsl
from rowcall.learning.methods.base import Method
from rowcall.learning.methods.finder import Finder, held_out_ranker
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
    reads_meaning: bool = False
    """It uses sentence embeddings, the words of categories and the names of the classes."""
    flags_spikes: bool = False
    """Very common numbers get features of their own. Those hurt AutoASL."""
    depth: Depth = SKIM

    def pool(
        self,
        frame: pd.DataFrame,
        seed: int,
        classes: Sequence[NamedClass] = (),
        stores: Stores | None = None,
    ) -> Pool:
        if not self.reads_meaning:
            return Pool(frame, seed, flags_spikes=self.flags_spikes)
        reading = Reading(classes, stores, self.depth)
        return Pool(frame, seed, reading, flags_spikes=self.flags_spikes)

    def embedded_pool(
        self,
        frame: pd.DataFrame,
        seed: int,
        classes: Sequence[NamedClass],
        stores: Stores = Embeddings,
    ) -> Pool:
        """A live project embeds its texts while people label. This does it first, or raises."""
        pool = self.pool(frame, seed, classes, stores)
        if (store := pool.embeddings) is None or not pool.missing_texts:
            return pool
        store.add(*store.embed(pool.missing_texts))
        return self.pool(frame, seed, classes, lambda _: store)


METHODS = {
    "auto": MethodSpec(Auto, is_published=False, reads_meaning=True, flags_spikes=True),
    "autoasl": MethodSpec(AutoAsl),
    "sls2": MethodSpec(Sls2, is_stream=True),
    **{name: MethodSpec(build, is_stream=True) for name, build in BASELINES.items()},
}
FINDER = MethodSpec(
    Finder,
    is_published=False,
    cross_validate=held_out_ranker,
    reads_meaning=True,
    flags_spikes=True,
    depth=CLOSE,
)
"""It takes the place of `auto`, with the same settings, in a task that seeks a class."""


def spec_for(method: str, finds: bool) -> MethodSpec:
    return FINDER if finds else METHODS[method]
