"""The one interface that every method has."""

from dataclasses import dataclass, field
from typing import Protocol

from rowcall.domain.nouns import AskReason
from rowcall.domain.rounds import RoundReport
from rowcall.learning.arrays import Ints, SavedState, no_rows
from rowcall.learning.models.model import Scorer
from rowcall.learning.task import KnownLabels, LabeledRows


@dataclass(frozen=True)
class StepInput:
    """What a method is given for one round."""

    known: KnownLabels
    candidates: Ints
    """Rows worth ranking: all that may be asked or, on a large table, a shortlist of them."""
    queue_size: int
    state: SavedState
    distrusted: Ints = field(default_factory=no_rows)
    """Rows whose label is probably wrong. The published methods learn from them all the same."""


@dataclass(frozen=True)
class Step:
    """What a method decided in one round."""

    ask: Ints
    """The whole queue, best first: `queue_size` rows while the method has that many to ask."""
    scorer: Scorer | None
    """None only while there is nothing to learn from."""
    state: SavedState
    report: RoundReport
    reason: AskReason = AskReason.DOUBT
    self_rows: Ints = field(default_factory=no_rows)
    """All self-labeled rows so far, each once, none of them answered."""
    self_labels: Ints = field(default_factory=no_rows)
    ended: str | None = None
    """Why the method will ask nothing more, in the user's words."""
    ruled: LabeledRows = field(default_factory=LabeledRows)
    """Rules' labels, which come before the method's. The loop adds them."""


class Method(Protocol):
    def step(self, inputs: StepInput) -> Step:
        """Run one round.

        The result depends on the task, the settings and the inputs alone: fitted models on the
        instance are a cache. A second call with the returned state and the same labels gives the
        same result again, which is how a restarted worker gets its scorer back.
        """
