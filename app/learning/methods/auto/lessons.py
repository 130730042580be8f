"""The answers in the form that the members learn from."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from app.learning.encoders import Matrix
from app.learning.method import Floats, Ints, Task
from app.learning.pool import Features
from app.learning.training import training_rows

Member = Callable[[Features], Floats]
"""Features to a score for each class that has an example, roughly on the scale of log odds."""


@dataclass(frozen=True)
class Lessons:
    """One row of each class comes first and the rest are shuffled, so any head is a fair sample."""

    features: Features
    labels: Ints
    """Places in `classes`."""
    classes: Ints
    """The classes that have an example."""
    seed: int

    @classmethod
    def of(cls, task: Task, rows: Ints, labels: Ints) -> "Lessons":
        rows, labels = training_rows(task, (rows, labels))
        classes, places = np.unique(labels, return_inverse=True)
        return cls(task.pool.features(rows), places, classes, task.seed)

    def __len__(self) -> int:
        return len(self.labels)

    def head(self, count: int) -> "Lessons":
        kept = slice(max(count, len(self.classes)))
        return Lessons(self.features[kept], self.labels[kept], self.classes, self.seed)

    @property
    def points(self) -> Matrix:
        return self.features.dense

    @property
    def one_hot(self) -> Matrix:
        return np.eye(len(self.classes), dtype=np.float32)[self.labels]
