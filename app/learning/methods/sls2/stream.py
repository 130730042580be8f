"""One round's run along the stream: rows are scored in blocks, then decided one by one."""

from dataclasses import dataclass, replace

import numpy as np

from app.domain.method_settings.sls2 import Sls2Settings
from app.learning.method import Ints, Task
from app.learning.methods.sls2.ledger import Ledger
from app.learning.methods.sls2.network import Networks
from app.learning.methods.sls2.rules import PriorFilter, Verdicts, judge, self_label_lambdas
from app.learning.methods.sls2.training import ORDER_DRAWS, Trainer

SMALLEST_BLOCK = 16
LARGEST_BLOCK = 4_096
REACH = 20_000
"""Rows that a round reads in search of doubt before it settles for the least sure ones."""


def stream_order(seed: int, uploads: Ints) -> Ints:
    """Each upload in a shuffle of its own, since files are often sorted by class."""
    rng = np.random.default_rng([seed, ORDER_DRAWS])
    parts = np.split(np.arange(uploads[-1]), uploads[:-1])
    return np.concatenate([rng.permutation(part) for part in parts])


@dataclass
class Stream:
    task: Task
    settings: Sls2Settings
    ledger: Ledger
    networks: Networks
    order: Ints
    known_classes: int
    budget: int
    """Answers still to be had, those to the open questions included."""

    @property
    def knows_too_few_classes(self) -> bool:
        """Networks that know a single class are sure of every row, and would never ask again."""
        return self.known_classes < min(2, self.task.class_count)

    def run(self, window: int, passed: Ints) -> None:
        """Go on until the window is full or, with no budget left, to the stream's end."""
        ledger, trainer = self.ledger, Trainer(self.task, self.settings)
        window = min(window, self.budget)
        settled = np.zeros(len(self.order), dtype=bool)
        settled[ledger.answered_rows] = settled[ledger.questions] = settled[passed] = True
        prior = PriorFilter(ledger.recent_labels(), self.known_classes)
        start, size = ledger.position, SMALLEST_BLOCK
        while ledger.position < len(self.order) and not 0 < window <= len(ledger.questions):
            room = window - len(ledger.questions)
            block = self.order[ledger.position : ledger.position + size]
            places = np.flatnonzero(~settled[block])
            read = len(block)
            if len(places):
                forced = room if ledger.position - start >= REACH else 0
                verdicts = self._judge(block[places], forced)
                due = trainer.labels_until_update(ledger)
                read = int(places[self._decide(block[places], verdicts, prior, room, due)]) + 1
                trainer.update_if_due(self.networks, ledger)
            ledger.position += read
            size = min(max(2 * read, SMALLEST_BLOCK), LARGEST_BLOCK)

    def _judge(self, rows: Ints, forced: int) -> Verdicts:
        supports = self.networks.supports(self.task.pool.features(rows).dense)
        verdicts = judge(supports, self.settings.tau)
        doubtful = verdicts.doubtful | self.knows_too_few_classes
        if forced:
            doubtful[np.argsort(supports.mean(axis=0).max(axis=1), kind="stable")[:forced]] = True
        return replace(verdicts, doubtful=doubtful)

    def _decide(
        self, rows: Ints, verdicts: Verdicts, prior: PriorFilter, room: int, due: int
    ) -> int:
        """Stop once `room` rows are asked or `due` self-labeled. Return the last one's place."""
        asked: list[int] = []
        accepted: list[int] = []
        place = 0
        rulings = zip(verdicts.doubtful.tolist(), verdicts.labels.tolist(), strict=True)
        for place, (doubtful, label) in enumerate(rulings):
            if doubtful and room:
                asked.append(place)
            elif not doubtful and self._admit(label, prior):
                accepted.append(place)
            if 0 < room == len(asked) or len(accepted) == due:
                break
        self.ledger.questions = np.append(self.ledger.questions, rows[asked])
        reduced = self.settings.lambda_reduction and not self.budget
        lambdas = self_label_lambdas(verdicts.top_support[accepted], self.settings.tau, reduced)
        self.ledger.add_self_labels(rows[accepted], verdicts.labels[accepted], lambdas)
        return place

    def _admit(self, label: int, prior: PriorFilter) -> bool:
        if not self.settings.self_labeling:
            return False
        if self.settings.prior_filter and not prior.accepts(label):
            self.ledger.refused += 1
            return False
        prior.add(label)
        return True
