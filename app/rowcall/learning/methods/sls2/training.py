"""The first fit and the updates. By default the cost of neither grows with the labels."""

from dataclasses import dataclass

import numpy as np

from rowcall.domain.method_settings.sls2 import StreamSettings
from rowcall.learning.method import Ints, Task
from rowcall.learning.methods.sls2.ledger import Labeled, Ledger
from rowcall.learning.methods.sls2.network import Networks
from rowcall.learning.methods.sls2.rules import first_bootstrap, online_bagging

MEMBERS = 9
UPDATE_RATE = 0.003
BATCH_ROWS = 200
FIT_ROWS = 10_000
CONVERGED_LOSS = 0.002
MOST_REPLAYS = 20
GROWTH_PER_UPDATE = 0.05

# Each kind of draw has a generator of its own, so that one cannot shift another.
FIT_DRAWS, UPDATE_DRAWS, ORDER_DRAWS, ASKING_DRAWS = range(4)


@dataclass(frozen=True)
class Committee:
    members: int
    bootstraps_fit: bool
    bootstraps_updates: bool


@dataclass
class Trainer:
    task: Task
    settings: StreamSettings
    committee: Committee

    def fit(self, rows: Ints, labels: Ints) -> Networks:
        """Fit new networks on people's labels, until they reproduce them or the steps run out."""
        rng = np.random.default_rng([self.task.seed, FIT_DRAWS])
        kept = _sample_with_every_class(labels, rng)
        inputs, labels = self.task.pool.features(rows[kept]).dense, labels[kept]
        members = self.committee.members
        networks = Networks.untrained(members, inputs.shape[1], self.task.class_count, rng)
        counts = first_bootstrap(labels, members, rng)
        if not self.committee.bootstraps_fit:
            counts.fill(1)
        while networks.steps < self.settings.fit_steps:
            batches = _batches(len(labels), rng)[: self.settings.fit_steps - networks.steps]
            losses = [
                networks.learn(inputs[at], labels[at], counts[:, at], self.settings.fit_rate)
                for at in batches
            ]
            if np.mean(losses) < CONVERGED_LOSS:
                break
        return networks

    def labels_until_update(self, ledger: Ledger) -> int:
        learned = ledger.labeled - ledger.unlearned
        interval = self.settings.update_every or max(1, int(GROWTH_PER_UPDATE * learned))
        return interval - ledger.unlearned

    def update_if_due(self, networks: Networks, ledger: Ledger) -> None:
        at_once = ledger.unlearned_answers and not self.settings.update_every
        if at_once or self.labels_until_update(ledger) <= 0:
            self._update(networks, ledger)

    def _update(self, networks: Networks, ledger: Ledger) -> None:
        rng = np.random.default_rng([self.task.seed, UPDATE_DRAWS, ledger.updates])
        parts = zip(*self._replay(ledger, rng), strict=True)
        rows, labels, lambdas = (np.concatenate(part) for part in parts)
        for at in _batches(len(rows), rng):
            counts = online_bagging(lambdas[at], networks.members, rng)
            if not self.committee.bootstraps_updates:
                counts.fill(1)
            networks.learn(self.task.pool.features(rows[at]).dense, labels[at], counts, UPDATE_RATE)
        ledger.updates += 1
        ledger.unlearned = ledger.unlearned_answers = 0

    def _replay(self, ledger: Ledger, rng: np.random.Generator) -> list[Labeled]:
        """What to learn from: the new rows, and a draw of the earlier ones."""
        if not self.settings.replay_rows:
            return ledger.labeled_at(np.arange(ledger.labeled))
        draws = self.settings.replay_rows * min(max(ledger.unlearned_answers, 1), MOST_REPLAYS)
        # Half are people's, or a long run of self-labels would crowd out the only new knowledge.
        answered = rng.integers(len(ledger.answered_rows), size=draws // 2)
        places = np.append(answered, rng.integers(ledger.labeled, size=draws - draws // 2))
        return [ledger.latest_unlearned(), *ledger.labeled_at(places)]


def _batches(size: int, rng: np.random.Generator) -> list[Ints]:
    return np.array_split(rng.permutation(size), -(-size // BATCH_ROWS))


def _sample_with_every_class(labels: Ints, rng: np.random.Generator) -> Ints:
    first_of_each_class = np.unique(labels, return_index=True)[1]
    return np.union1d(first_of_each_class, rng.permutation(len(labels))[:FIT_ROWS])
