"""The first fit and the updates. By default the cost of neither grows with the labels."""

from dataclasses import dataclass

import numpy as np

from rowcall.domain.method_settings.sls2 import StreamSettings
from rowcall.learning.arrays import Ints
from rowcall.learning.methods.sls2.network import Networks
from rowcall.learning.methods.sls2.rules import first_bootstrap, online_bagging
from rowcall.learning.methods.sls2.state import Labeled, StreamState
from rowcall.learning.task import Task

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
class Bagging:
    members: int
    bootstraps_fit: bool
    bootstraps_updates: bool


@dataclass
class Trainer:
    task: Task
    settings: StreamSettings
    bagging: Bagging

    def fit(self, rows: Ints, labels: Ints) -> Networks:
        """Fit new networks on people's labels, until they reproduce them or the steps run out."""
        rng = np.random.default_rng([self.task.seed, FIT_DRAWS])
        kept = _sample_with_every_class(labels, rng)
        inputs, labels = self.task.pool.features(rows[kept]).dense, labels[kept]
        members = self.bagging.members
        networks = Networks.untrained(members, inputs.shape[1], self.task.class_count, rng)
        counts = first_bootstrap(labels, members, rng)
        if not self.bagging.bootstraps_fit:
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

    def labels_until_update(self, state: StreamState) -> int:
        learned = state.labeled - state.unlearned
        interval = self.settings.update_every or max(1, int(GROWTH_PER_UPDATE * learned))
        return interval - state.unlearned

    def update_if_due(self, networks: Networks, state: StreamState) -> None:
        at_once = state.unlearned_answers and not self.settings.update_every
        if at_once or self.labels_until_update(state) <= 0:
            self._update(networks, state)

    def _update(self, networks: Networks, state: StreamState) -> None:
        rng = np.random.default_rng([self.task.seed, UPDATE_DRAWS, state.updates])
        parts = zip(*self._replay(state, rng), strict=True)
        rows, labels, lambdas = (np.concatenate(part) for part in parts)
        for at in _batches(len(rows), rng):
            counts = online_bagging(lambdas[at], networks.members, rng)
            if not self.bagging.bootstraps_updates:
                counts.fill(1)
            networks.learn(self.task.pool.features(rows[at]).dense, labels[at], counts, UPDATE_RATE)
        state.updates += 1
        state.unlearned = state.unlearned_answers = 0

    def _replay(self, state: StreamState, rng: np.random.Generator) -> list[Labeled]:
        """What to learn from: the new rows, and a draw of the earlier ones."""
        if not self.settings.replay_rows:
            return state.labeled_at(np.arange(state.labeled))
        draws = self.settings.replay_rows * min(max(state.unlearned_answers, 1), MOST_REPLAYS)
        # Half are people's, or a long run of self-labels would crowd out the only new knowledge.
        answered = rng.integers(len(state.answered_rows), size=draws // 2)
        places = np.append(answered, rng.integers(state.labeled, size=draws - draws // 2))
        return [state.latest_unlearned(), *state.labeled_at(places)]


def _batches(size: int, rng: np.random.Generator) -> list[Ints]:
    return np.array_split(rng.permutation(size), -(-size // BATCH_ROWS))


def _sample_with_every_class(labels: Ints, rng: np.random.Generator) -> Ints:
    first_of_each_class = np.unique(labels, return_index=True)[1]
    return np.union1d(first_of_each_class, rng.permutation(len(labels))[:FIT_ROWS])
