"""One round's run along the stream: rows are scored in blocks, then decided one by one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.methods.sls2.network import Networks
from rowcall.learning.methods.sls2.state import StreamState
from rowcall.learning.methods.sls2.training import ORDER_DRAWS, Trainer
from rowcall.learning.task import Task

SMALLEST_BLOCK = 16
LARGEST_BLOCK = 4_096

Decider = Callable[["Stream", Ints], int]
"""Asks, labels or passes over the first of some rows, and returns how many it has dealt with."""


def stream_order(seed: int, uploads: Ints) -> Ints:
    """Each upload in a shuffle of its own, since files are often sorted by class."""
    rng = np.random.default_rng([seed, ORDER_DRAWS])
    parts = np.split(np.arange(uploads[-1]), uploads[:-1])
    return np.concatenate([rng.permutation(part) for part in parts])


@dataclass
class Stream:
    task: Task
    trainer: Trainer
    state: StreamState
    networks: Networks
    order: Ints
    known_classes: int
    budget: int
    """Answers still to be had, those to the open questions included."""
    window: int
    """The open questions at which the stream waits. It is 0 once the budget is spent."""
    rows_read: int = 0
    """In this round."""

    @property
    def knows_too_few_classes(self) -> bool:
        """Networks that know a single class are sure of every row, and would never ask again."""
        return self.known_classes < min(2, self.task.class_count)

    @property
    def room(self) -> int:
        return self.window - len(self.state.questions)

    def supports(self, rows: Ints) -> Floats:
        return self.networks.supports(self.task.pool.features(rows).dense)

    def ask(self, rows: Ints) -> None:
        self.state.questions = np.append(self.state.questions, rows)

    def run(self, decide: Decider, skipped: Ints) -> None:
        """Go on until the window is full or, with no budget left, to the stream's end."""
        state, size = self.state, SMALLEST_BLOCK
        settled = np.zeros(len(self.order), dtype=bool)
        settled[state.answered_rows] = settled[state.questions] = settled[skipped] = True
        while state.position < len(self.order) and (self.room > 0 or not self.window):
            block = self.order[state.position : state.position + size]
            places = np.flatnonzero(~settled[block])
            read = int(places[decide(self, block[places]) - 1]) + 1 if len(places) else len(block)
            state.position += read
            self.rows_read += read
            self.trainer.update_if_due(self.networks, state)
            size = min(max(2 * read, SMALLEST_BLOCK), LARGEST_BLOCK)
