"""A fitted model, which needs neither its table nor its method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pandas as pd

from rowcall.learning.arrays import Floats
from rowcall.learning.features.table import Features, TableEncoder

Scorer = Callable[[Features], Floats]
"""Features of n rows to probabilities of shape (n, classes).

It is an object that holds what it was fitted to, never a closure, so that it can be saved. It may
run in another thread during later rounds, so those must not change it.
"""


@dataclass(frozen=True)
class Model:
    encoder: TableEncoder
    scorer: Scorer
    classes: Sequence[int]
    """The caller's key for each column of the probabilities."""

    def predict_proba(self, frame: pd.DataFrame) -> Floats:
        return self.scorer(self.encoder.encode(frame))
