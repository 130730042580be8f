"""One round of a search: fit, and rank."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from rowcall.domain.method_settings.auto import AutoSettings
from rowcall.domain.nouns import AskReason
from rowcall.domain.rounds import RoundReport
from rowcall.learning.arrays import Floats
from rowcall.learning.features.table import Features
from rowcall.learning.methods.base import Step, StepInput
from rowcall.learning.methods.budget import BUDGET_SPENT, budget_left
from rowcall.learning.models.training import (
    Classifier,
    class_probabilities,
    fitted,
    gather_examples,
)
from rowcall.learning.task import Task


@dataclass(frozen=True)
class Ranker:
    model: Classifier
    class_count: int

    def __call__(self, features: Features) -> Floats:
        return class_probabilities(self.model, features.dense, self.class_count)


class Finder:
    def __init__(self, task: Task, settings: AutoSettings) -> None:
        self._task, self._settings = task, settings

    def step(self, inputs: StepInput) -> Step:
        task, known, ranker = self._task, inputs.known, None
        left = budget_left(task, self._settings, known)
        rows = np.random.default_rng(task.seed).permutation(inputs.candidates)
        if len(known.rows):
            examples = gather_examples(task, (known.rows, known.labels))
            ranker = Ranker(fitted(LogisticRegression(), examples), task.class_count)
            rows = rows[np.argsort(-ranker(task.pool.features(rows))[:, task.sought])]
        return Step(
            ask=rows[: min(inputs.queue_size, left)],
            scorer=ranker,
            state={},
            report=RoundReport(summary="Asking about the likeliest rows first."),
            reason=AskReason.SEARCH,
            ended=None if left else BUDGET_SPENT,
        )
