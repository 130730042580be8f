"""Replay a labeled table through the worker's loop, with its labels as the annotator."""

import time
from collections.abc import Callable
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import recall_score
from sklearn.utils import resample
from threadpoolctl import threadpool_limits

from rowcall.domain.classes import MAX_CLASSES
from rowcall.domain.errors import InvalidInput, Unavailable, listed
from rowcall.domain.nouns import State
from rowcall.learning.arrays import Ints, no_rows
from rowcall.learning.features.embeddings import Embeddings
from rowcall.learning.features.names import NamedClass
from rowcall.learning.features.pool import Pool, Stores
from rowcall.learning.loop import Loop, LoopState, Outcome
from rowcall.learning.methods.budget import BUDGET_SPENT
from rowcall.learning.methods.registry import spec_for
from rowcall.learning.task import Guesses, Task
from rowcall.simulation.annotators import MOST_LOOKS, Annotators, file_labels
from rowcall.simulation.plan import Plan, Result, Search
from rowcall.simulation.search import measure_search, sought_class

FIRST_BATCH = 20
SMALLEST_QUEUE = 20
AUDIT_BATCH = 5

Progress = Callable[[int, int, float], None]
"""Told the human labels so far, the most there can be, and the latest accuracy or recall."""


def simulate(
    frame: pd.DataFrame,
    labels: ArrayLike,
    plan: Plan,
    progress: Progress | None = None,
    stores: Stores = Embeddings,
) -> Result:
    """Run `plan` on a frame of typed features (see `Pool`) whose true classes are `labels`."""
    began = time.perf_counter()
    classes, truth = np.unique(np.asarray(labels), return_inverse=True)
    _check_table(len(frame), len(truth), len(classes))
    sought = sought_class(plan.find, names := list(map(str, classes)))
    named = [NamedClass(name, plan.description * (n == sought)) for n, name in enumerate(names)]
    rows, held_out = _split(truth, plan)
    frame, guesses = (
        frame.drop(columns=plan.suggestion_columns),
        suggested(frame.iloc[rows], classes, plan),
    )
    pool, note = _pool(frame.iloc[rows].reset_index(drop=True), named, plan, stores)
    replay = _Replay(Task(pool, len(classes), plan.seed, sought), truth[rows], plan, guesses)
    with threadpool_limits(1, "blas"):  # As in a worker. On small fits, more threads only spin.
        outcome, stopped = replay.run(progress or (lambda *_: None))
    balanced_accuracy = None
    if len(held_out) and outcome.scorer is not None:
        predicted = outcome.scorer(pool.encoder.encode(frame.iloc[held_out])).argmax(axis=1)
        tested = np.unique(truth[held_out])
        balanced_accuracy = recall_score(truth[held_out], predicted, labels=tested, average="macro")
    human_labels, table_accuracy = replay.curve[-1]
    return Result(
        method=plan.method,
        seed=plan.seed,
        rows=len(rows),
        human_labels=human_labels,
        self_labels=replay.self_labels,
        wrong_self_labels=replay.wrong_self_labels,
        table_accuracy=table_accuracy,
        test_balanced_accuracy=balanced_accuracy,
        seconds=round(time.perf_counter() - began, 3),
        stopped=stopped,
        curve=replay.curve,
        search=replay.search(),
        certificate=outcome.certificate,
        note=note,
    )


def next_batch(given: int) -> int:
    return max(10, given // 10)


def suggested(frame: pd.DataFrame, classes: ArrayLike, plan: Plan) -> list[Guesses]:
    """A value that is no class is no suggestion."""
    if plan.suggestion_column is None:
        return []
    labels = pd.Index(classes).get_indexer(frame[plan.suggestion_column])
    if not len(rows := np.flatnonzero(labels >= 0)):
        raise InvalidInput(
            f"No value of the column {listed([plan.suggestion_column])} is a class. "
            f"The classes are {listed(map(str, np.asarray(classes)))}."
        )
    confidence = frame.get(plan.suggestion_confidence_column, np.full(len(frame), np.nan))
    return [Guesses(rows, labels[rows], np.asarray(confidence, dtype=float)[rows])]


def _pool(
    frame: pd.DataFrame, classes: list[NamedClass], plan: Plan, stores: Stores
) -> tuple[Pool, str | None]:
    method = spec_for(plan.method, plan.find is not None)
    try:
        return method.embedded_pool(frame, plan.seed, classes, stores), None
    except Unavailable as error:
        note = f"Texts were read without embeddings, which tends to need more labels. {error}"
        return method.pool(frame, plan.seed, classes), note


class _Replay:
    def __init__(self, task: Task, truth: Ints, plan: Plan, guesses: list[Guesses]) -> None:
        settings = plan.method_settings()
        self._method = spec_for(plan.method, task.sought is not None)
        self._loop = Loop(task, self._method, settings, estimates=False)
        self._truth, self._plan = truth, plan
        initial = _stratified(truth, plan.initial or 0, plan.seed)
        self._people = Annotators(
            task, truth, plan.error_rate, file_labels(task, truth, plan.file_error_rate), guesses
        )
        self._people.start_with(initial)
        self._starting, self._most = settings.starting_labels, MOST_LOOKS * len(truth)
        if not plan.audit and settings.budget is not None:
            self._most = settings.most_labels(len(truth), len(initial))
        self._next_measure = len(initial) or FIRST_BATCH
        self.curve: list[tuple[int, float]] = []
        self.self_labels = self.wrong_self_labels = 0

    def run(self, progress: Progress) -> tuple[Outcome, str]:
        """Answer until there is a reason to stop. Return the last outcome and that reason."""
        state = LoopState()
        accuracy, is_auditing = 0.0, False
        while True:
            given = self._people.total
            # Scoring the table after every single answer would cost more than the method does.
            if is_measured := given >= self._next_measure:
                self._next_measure = given + next_batch(given)
            batch, queue_size = self._batch_and_queue(given, is_auditing)
            outcome = self._loop.advance(self._people.known, state, queue_size, self._plan.goal)
            state, is_auditing = outcome.state, outcome.phase == State.AUDITING
            search = self.search()
            stopped = self._reason_to_stop(outcome, given, search)
            if stopped or is_measured or (not given and outcome.scorer):
                accuracy = self._measure(outcome, is_last=bool(stopped))
                self.curve.append((given, accuracy))
            most = max(given, min(self._most, len(self._truth)))
            progress(given, most, search.recall if search else accuracy)
            if not self._plan.audit and accuracy >= (self._plan.target_accuracy or np.inf):
                return outcome, "The target accuracy is reached."
            if stopped:
                return outcome, stopped
            batch = min(batch, self._most - given)
            self._people.answer(outcome.ask[:batch])

    def search(self) -> Search | None:
        if (sought := self._loop.task.sought) is None:
            return None
        return measure_search(self._people, self._truth, sought, self._plan.recall)

    def _batch_and_queue(self, given: int, is_auditing: bool) -> tuple[int, int]:
        """Batches end where the table is scored, so all methods are scored at the same counts."""
        if self._plan.batch:
            return self._plan.batch, self._plan.batch
        batch = self._next_measure - given
        if is_auditing:
            return min(batch, AUDIT_BATCH), SMALLEST_QUEUE
        if self._method.is_stream:  # Published with an answer after every question.
            window = min(batch, max(self._starting - given, 1))
            return window, window
        return batch, max(batch, SMALLEST_QUEUE)

    def _reason_to_stop(self, outcome: Outcome, given: int, search: Search | None) -> str | None:
        if search and search.labels_to_target and not self._plan.audit:
            return "The target recall is reached."
        if outcome.phase in (State.FINISHED, State.CERTIFIED):
            return outcome.detail
        if given >= self._most:
            return BUDGET_SPENT
        return None if len(outcome.ask) else "The method asks for no more rows."

    def _measure(self, outcome: Outcome, is_last: bool) -> float:
        """Count the self-labels, and return the table accuracy."""
        # Scoring every row at each point of the curve would outgrow the stream's own time. The
        # table is shuffled, so its first block is a fair sample.
        is_sampled = self._method.is_stream and not self._plan.target_accuracy
        blocks = islice(self._loop.score(outcome), 1 if is_sampled and not is_last else None)
        is_right, is_own = np.zeros((2, len(self._truth)), dtype=bool)
        rows = slice(None)
        for scores in blocks:
            rows = slice(scores.first_row, scores.first_row + len(scores.labels))
            is_right[rows], is_own[rows] = scores.labels == self._truth[rows], scores.self_labeled
        given = self._people.known
        is_right[given.rows], is_own[given.rows] = given.labels == self._truth[given.rows], False
        self.self_labels, self.wrong_self_labels = int(is_own.sum()), int(is_own[~is_right].sum())
        return float(is_right[: rows.stop].mean())


def _check_table(rows: int, labels: int, classes: int) -> None:
    if not rows or rows != labels:
        raise InvalidInput(f"There are {rows:,} rows and {labels:,} labels. Give one for each row.")
    if classes > MAX_CLASSES:
        raise InvalidInput(
            f"The labels hold {classes:,} classes, and the most is {MAX_CLASSES}. "
            "Check that the right column is named."
        )


def _split(truth: Ints, plan: Plan) -> tuple[Ints, Ints]:
    """The rows to label and those held out. Shuffled, so that the file's order gives no hint."""
    count = round(plan.test_share * len(truth))
    if plan.test_share and not 0 < count < len(truth):
        raise InvalidInput(
            f"A test share of {plan.test_share} holds out {count:,} of {len(truth):,} rows. "
            "Choose one that leaves rows on both sides."
        )
    if (plan.initial or 0) > len(truth) - count:
        raise InvalidInput(
            f"There are {len(truth) - count:,} rows to label, too few for "
            f"{plan.initial:,} starting labels. Ask for fewer."
        )
    held_out = _stratified(truth, count, plan.seed)
    rest = np.setdiff1d(np.arange(len(truth)), held_out)
    return np.random.default_rng(plan.seed).permutation(rest), held_out


def _stratified(truth: Ints, count: int, seed: int) -> Ints:
    if not count:
        return no_rows()
    rows = np.arange(len(truth))
    return np.asarray(
        resample(rows, replace=False, n_samples=count, stratify=truth, random_state=seed)
    )
