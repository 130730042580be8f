"""The paper's eight baselines: the same stream and networks, a rule for asking, no self-labels."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr, rel_entr

from rowcall.domain.method_settings.sls2 import StreamSettings
from rowcall.domain.method_settings.sls2_baselines import ThresholdSettings
from rowcall.domain.rounds import RoundReport
from rowcall.learning.arrays import Floats, Ints
from rowcall.learning.methods.base import Method
from rowcall.learning.methods.sls2.method import StreamMethod
from rowcall.learning.methods.sls2.state import StreamState
from rowcall.learning.methods.sls2.stream import Stream
from rowcall.learning.methods.sls2.training import ASKING_DRAWS, MEMBERS, Bagging
from rowcall.learning.task import Task

ONE_NETWORK = Bagging(1, bootstraps_fit=False, bootstraps_updates=False)
ENSEMBLE = Bagging(MEMBERS, bootstraps_fit=True, bootstraps_updates=False)
THRESHOLD_STEP = 0.01

Flags = NDArray[np.bool_]
Rule = Callable[[Floats, float], Flags]
"""Supports of shape (members, rows, classes) and a threshold, to the rows worth asking."""


def low_support(supports: Floats, threshold: float) -> Flags:
    return np.asarray(supports.mean(axis=0).max(axis=1) < threshold)


def low_margin(supports: Floats, threshold: float) -> Flags:
    """Of any member. With a single class, the second support is 0."""
    ranked = np.sort(np.pad(supports, ((0, 0), (0, 0), (1, 0))), axis=2)
    return np.asarray((ranked[..., -1] - ranked[..., -2]).min(axis=0) < threshold)


def high_vote_entropy(supports: Floats, threshold: float) -> Flags:
    votes = supports.argmax(axis=2)[..., None] == np.arange(supports.shape[2])
    return np.asarray(entr(votes.mean(axis=0)).sum(axis=1) > threshold)


def high_consensus_entropy(supports: Floats, threshold: float) -> Flags:
    entropy = entr(supports.mean(axis=0)).sum(axis=1)
    return np.asarray(entropy > threshold * np.log(supports.shape[2]))


def high_disagreement(supports: Floats, threshold: float) -> Flags:
    divergences = rel_entr(supports, supports.mean(axis=0)).sum(axis=2)
    return np.asarray(divergences.max(axis=0) > threshold)


def below_moving_threshold(
    top_supports: Iterable[float], threshold: float, state: StreamState
) -> Iterator[bool]:
    """Lazy, so that the threshold moves only for the rows that the caller takes."""
    for support in top_supports:
        asks = support < threshold * state.threshold_factor
        state.threshold_factor *= 1 - THRESHOLD_STEP if asks else 1 + THRESHOLD_STEP
        yield asks


class Baseline(StreamMethod):
    @abstractmethod
    def _wanted(self, stream: Stream, rows: Ints) -> Iterable[bool]:
        """For each row in turn, whether to ask about it."""

    def _decide(self, stream: Stream, rows: Ints) -> int:
        room = stream.room
        if not room:
            return len(rows)
        wanted = [True] * len(rows) if stream.knows_too_few_classes else self._wanted(stream, rows)
        asked = list(islice((place for place, asks in enumerate(wanted) if asks), room))
        stream.ask(rows[asked])
        return asked[-1] + 1 if len(asked) == room else len(rows)

    def _report(self, stream: Stream) -> RoundReport:
        state = stream.state
        return RoundReport(
            summary=f"Read {state.position:,} of {len(stream.order):,} rows.",
            sets={"answered": len(state.answered_rows), "waiting": len(state.questions)},
            abstention="A baseline does not self-label.",
        )


class RandomSampling(Baseline):
    def __init__(self, task: Task, settings: StreamSettings) -> None:
        super().__init__(task, settings, ONE_NETWORK)
        budget, rest = settings.budget, max(len(task.pool) - settings.starting_labels, 1)
        draws = np.random.default_rng([task.seed, ASKING_DRAWS]).random(len(task.pool))
        self._is_drawn = draws < (budget if budget < 1 else budget / rest)

    def _wanted(self, stream: Stream, rows: Ints) -> Flags:
        return self._is_drawn[rows]


class FixedThreshold(Baseline):
    def __init__(
        self, rule: Rule, bagging: Bagging, task: Task, settings: ThresholdSettings
    ) -> None:
        super().__init__(task, settings, bagging)
        self._rule, self._threshold = rule, settings.threshold

    def _wanted(self, stream: Stream, rows: Ints) -> Flags:
        return self._rule(stream.supports(rows), self._threshold)


class VariableUncertainty(Baseline):
    def __init__(self, task: Task, settings: ThresholdSettings) -> None:
        super().__init__(task, settings, ONE_NETWORK)
        self._threshold = settings.threshold

    def _wanted(self, stream: Stream, rows: Ints) -> Iterator[bool]:
        top_supports = stream.supports(rows)[0].max(axis=1).tolist()
        return below_moving_threshold(top_supports, self._threshold, stream.state)


BASELINES: dict[str, Callable[[Task, Any], Method]] = {
    "random": RandomSampling,
    "fixed_uncertainty": partial(FixedThreshold, low_support, ONE_NETWORK),
    "variable_uncertainty": VariableUncertainty,
    "classification_margin": partial(FixedThreshold, low_margin, ONE_NETWORK),
    "vote_entropy": partial(FixedThreshold, high_vote_entropy, ENSEMBLE),
    "consensus_entropy": partial(FixedThreshold, high_consensus_entropy, ENSEMBLE),
    "max_disagreement": partial(FixedThreshold, high_disagreement, ENSEMBLE),
    "min_margin": partial(FixedThreshold, low_margin, ENSEMBLE),
}
