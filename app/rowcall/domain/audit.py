"""What an owner wants proved, how far off that is, and the proof."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import BaseModel, Field

from rowcall.domain.rounds import RoundReport


@dataclass(frozen=True)
class Goal:
    target_accuracy: float | None = None
    """None is the default target, which is stricter when one class dominates."""
    automatic: bool = False
    """Whether the audit starts by itself."""


class AuditRequest(StrEnum):
    """What an owner has asked for, beyond the goal."""

    NONE = "none"
    NOW = "now"
    UNTIL_CERTIFIED = "until_certified"
    """They asked and have no certificate yet, so audits start by themselves."""


@dataclass(frozen=True)
class Proof:
    """What a certificate rests on."""

    draws: list[int]
    """The answer to each draw."""
    allowance: int
    """The wrong labels that the target allowed."""


@dataclass(frozen=True)
class AuditProgress:
    """A project's latest audit."""

    number: int = 0
    """How many have begun. Each has spent its share of the risk for good."""
    is_running: bool = False
    """Its labels are frozen, as they stay once they are certified."""
    report: RoundReport = field(default_factory=lambda: RoundReport(summary=""))
    """Of the round whose labels it froze."""
    fewest_draws: int = 0
    """Set when an audited answer changes, so that the next certificate takes a further draw."""
    proof: Proof | None = None
    """Of its last certificate, whether or not that stands."""
    request: AuditRequest = AuditRequest.NONE


class Outlook(BaseModel):
    """Estimates, never promises."""

    estimated_accuracy: float | None = None
    accuracy_low: float | None = Field(None, description="With the high end, right 9 times in 10")
    accuracy_high: float | None = None
    target_accuracy: float | None = Field(None, description="The owner's, or the default")
    answers_left: int | None = Field(None, description="Roughly, until a certificate")
    answers_left_low: int | None = None
    answers_left_high: int | None = None
    audited_rows: int = Field(0, description="Answers that count in the running audit")
    withdrawn: str | None = Field(None, description="Why the last certificate no longer holds")


class AuditedClass(BaseModel):
    position: int = Field(description="Among the project's classes, oldest first")
    rows: int = Field(description="With this label in the table")
    audited: int = Field(description="Audited rows that people put in this class")
    wrong: int = Field(description="Of those, the ones that the model had labeled otherwise")
    turned_up: bool = Field(description="Whether anyone gave any row this label")


class Certificate(BaseModel):
    accuracy_at_least: float
    confidence: float
    audited_rows: int
    rows: int = Field(description="It covers rows 1 to this")
    model_labeled_rows: int
    model_accuracy_at_least: float = Field(description="The bound for those rows alone")
    errors_found: int
    classes: list[AuditedClass]
    method: str = Field(description="How it was proved, in words")
    limits: list[str] = Field(description="What it does not promise")


def percent_at_least(share: float) -> str:
    """Rounded down, so that a promise never overstates."""
    return f"{math.floor(round(share * 10_000, 6)) / 100:g}%"
