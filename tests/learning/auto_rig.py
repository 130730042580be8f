"""`auto` on a table in memory, with an annotator who knows the truth."""

import numpy as np
import pandas as pd

from rowcall.domain.method_settings.auto import AutoSettings
from rowcall.learning.arrays import no_rows
from rowcall.learning.features.pool import Pool
from rowcall.learning.methods.auto import Auto
from rowcall.learning.methods.base import StepInput
from rowcall.learning.task import Task
from tests.support.labels import known_labels


class Project:
    def __init__(self, table, truth, classes=None, **settings):
        pool = table if isinstance(table, Pool) else Pool(pd.DataFrame(table), 0, flags_spikes=True)
        self.truth, self.rows, self.state = truth, no_rows(), {}
        self.task = Task(pool, classes or truth.max() + 1, 0)
        self.settings = AutoSettings(**settings)
        self.method = Auto(self.task, self.settings)

    def step(self, queue=20):
        others = np.setdiff1d(np.arange(len(self.task.pool)), self.rows)
        answers = known_labels(self.rows, self.truth[self.rows])
        step = self.method.step(StepInput(answers, others, queue, self.state))
        self.state = step.state
        return step

    def answer(self, *batches):
        for batch in batches:
            self.rows = np.append(self.rows, self.step(max(20, batch)).ask[:batch])
        return self

    def imported(self, count):
        self.rows = np.arange(count)
        return self

    def probabilities(self, step):
        return step.scorer(self.task.pool.features(np.arange(len(self.task.pool))))

    def accuracy(self):
        return (self.probabilities(self.step()).argmax(axis=1) == self.truth).mean()
