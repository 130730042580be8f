"""The first fit and the updates. By default the cost of neither grows with the labels."""

import numpy as np

from app.domain.method_settings.sls2 import Sls2Settings
from app.learning.method import Floats, Ints, Task
from app.learning.methods.sls2.ledger import Ledger
from app.learning.methods.sls2.network import Networks
from app.learning.methods.sls2.rules import first_bootstrap, online_bagging

MEMBERS = 9
UPDATE_RATE = 0.001
BATCH_ROWS = 200
FIT_ROWS = 10_000
CONVERGED_LOSS = 0.002
MOST_REPLAYS = 32
MOST_NEW_ROWS = 1_000
GROWTH_PER_UPDATE = 0.05

# Each kind of draw has a generator of its own, so that one cannot shift another.
FIT_DRAWS, UPDATE_DRAWS, ORDER_DRAWS = range(3)


class Trainer:
    def __init__(self, task: Task, settings: Sls2Settings) -> None:
        self._task = task
        self._settings = settings

    def fit(self, rows: Ints, labels: Ints) -> Networks:
        """Fit new networks on people's labels, until they reproduce them or the steps run out."""
        rng = np.random.default_rng([self._task.seed, FIT_DRAWS])
        kept = _sample_with_every_class(labels, rng)
        inputs, labels = self._task.pool.features(rows[kept]).dense, labels[kept]
        networks = Networks.untrained(MEMBERS, inputs.shape[1], self._task.class_count, rng)
        counts = self._bagged(first_bootstrap(labels, MEMBERS, rng))
        while networks.steps < self._settings.fit_steps:
            batches = _batches(len(labels), rng)[: self._settings.fit_steps - networks.steps]
            losses = [
                networks.learn(inputs[at], labels[at], counts[:, at], self._settings.fit_rate)
                for at in batches
            ]
            if np.mean(losses) < CONVERGED_LOSS:
                break
        return networks

    def labels_until_update(self, ledger: Ledger) -> int:
        learned = ledger.labeled - len(ledger.unlearned)
        interval = self._settings.update_every or max(1, int(GROWTH_PER_UPDATE * learned))
        return interval - len(ledger.unlearned)

    def update_if_due(self, networks: Networks, ledger: Ledger, new_answers: int = 0) -> None:
        at_once = new_answers and not self._settings.update_every
        if at_once or self.labels_until_update(ledger) <= 0:
            self._update(networks, ledger, new_answers)

    def _update(self, networks: Networks, ledger: Ledger, new_answers: int) -> None:
        rng = np.random.default_rng([self._task.seed, UPDATE_DRAWS, ledger.updates])
        rows, labels, lambdas = ledger.labeled_rows()
        chosen = self._replay(rows, ledger, new_answers, rng)
        for batch in _batches(len(chosen), rng):
            at = chosen[batch]
            counts = self._bagged(online_bagging(lambdas[at], networks.members, rng))
            inputs = self._task.pool.features(rows[at]).dense
            networks.learn(inputs, labels[at], counts, UPDATE_RATE)
        ledger.updates += 1
        ledger.unlearned = ledger.unlearned[:0]

    def _replay(
        self, rows: Ints, ledger: Ledger, new_answers: int, rng: np.random.Generator
    ) -> Ints:
        """The places in `rows` to learn from: the new rows, and a draw of the earlier ones."""
        if not self._settings.replay_rows:
            return np.arange(len(rows))
        draws = self._settings.replay_rows * min(max(new_answers, 1), MOST_REPLAYS)
        new = np.flatnonzero(np.isin(rows, ledger.unlearned[-MOST_NEW_ROWS:], kind="table"))
        # Half are people's, or a long run of self-labels would crowd out the only new knowledge.
        answered = rng.integers(len(ledger.answered_rows), size=draws // 2)
        return np.concatenate([new, answered, rng.integers(len(rows), size=draws - draws // 2)])

    def _bagged(self, counts: Floats) -> Floats:
        return counts if self._settings.bootstrap else np.ones_like(counts)


def _batches(size: int, rng: np.random.Generator) -> list[Ints]:
    return np.array_split(rng.permutation(size), -(-size // BATCH_ROWS))


def _sample_with_every_class(labels: Ints, rng: np.random.Generator) -> Ints:
    first_of_each_class = np.unique(labels, return_index=True)[1]
    return np.union1d(first_of_each_class, rng.permutation(len(labels))[:FIT_ROWS])
