"""All that a round does differently for each kind of claim. The test itself is the same."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from rowcall.domain.audit import AuditProgress, Certificate, Outlook
from rowcall.learning.arrays import Floats, Ints, no_rows
from rowcall.learning.audit.evidence import Evidence
from rowcall.learning.audit.frozen import Snapshot
from rowcall.learning.audit.ranges import ErrorRates
from rowcall.learning.audit.target import Target
from rowcall.learning.methods.base import Step
from rowcall.learning.questions import Questions
from rowcall.learning.state import Round

Outlooks = list[tuple[int, Outlook]]
"""The size and the outlook of each of some batches."""


@dataclass(frozen=True)
class Readiness:
    """Of a batch that is not frozen."""

    outlook: Outlook
    rates: ErrorRates
    """By stratum."""
    is_exhausted: bool
    """The claim holds by count."""
    is_blocked: bool
    """Skipped rows alone are more than the target allows."""
    is_due: bool
    """An audit is the cheaper way on."""


@dataclass(frozen=True)
class Forecast:
    """Of a batch under audit."""

    outlook: Outlook
    restart_is_cheaper: bool


@dataclass(frozen=True)
class Design:
    """What an audit freezes, apart from the order of its draws."""

    snapshot: Snapshot
    target: Target
    shares: Floats
    """Of the stakes."""
    draws: bool = True
    """False for a claim by count, which spends no risk."""
    minority: Ints = field(default_factory=no_rows)
    """See `Frozen.minority`."""


class Claim(Protocol):
    """It lasts for one round. Rows are counted from the table's first."""

    now: Round

    def distrusted(self) -> Ints:
        """The rows whose labels the method should not learn from."""

    def readiness(self, batch: range, step: Step) -> Readiness | None:
        """None if nothing is estimated in this round."""

    def blank_outlook(self, batch: range) -> Outlook: ...

    def questions(self, step: Step) -> Questions:
        """The queue while no audit runs."""

    def design(self, batch: range, step: Step) -> Design: ...

    def target(self, batch: range, evidence: Evidence) -> Target: ...

    def is_lost(self, audit: AuditProgress, evidence: Evidence, target: Target) -> bool:
        """Whether the audit has to end without a certificate."""

    def looks(self, batch: range, evidence: Evidence) -> Ints:
        """The answers that an audit asks about again before it gives a certificate."""

    def leads(self, batch: range, evidence: Evidence) -> Ints:
        """The rows to ask about between its draws."""

    def forecast(
        self, batch: range, evidence: Evidence, target: Target, is_proved: bool
    ) -> Forecast: ...

    def remember(self, batch: range, evidence: Evidence) -> None:
        """Keep what an audit showed, for the next one's start."""

    def certificate(self, batches: Sequence[Evidence], target: Target) -> Certificate:
        """Of one batch, or of several that each have theirs. `target` is that of the last."""

    def of_the_table(
        self, frozen: Sequence[Evidence], outlooks: Outlooks, proved: Certificate | None
    ) -> Outlook:
        """`outlooks` are those of all batches, and the last has the queue."""

    def checking(self, batch: range, evidence: Evidence, target: Target) -> str:
        """What an audit is doing, in the user's words."""

    def statement(self, certificate: Certificate) -> str: ...
