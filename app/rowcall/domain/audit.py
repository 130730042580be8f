"""What an owner wants proved, how far off that is, and the proof."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import BaseModel, Field

from rowcall.domain.rounds import RoundReport

USUAL_RECALL = 0.95


@dataclass(frozen=True)
class Goal:
    target_accuracy: float | None = None
    """None is the default target, which is stricter when one class dominates."""
    automatic: bool = False
    """Whether the audit starts by itself."""
    second_look: bool = True
    reask: bool = False
    """Every doubted answer gets a second look, however seldom those find a slip."""
    target_recall: float = USUAL_RECALL
    """It takes the place of `target_accuracy` in a task that seeks a class."""
    stopped_rows: int = 0
    """An owner stopped the search in so many first rows. Their batches settle for any recall."""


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
    """One audit of one batch of rows."""

    number: int
    """Among all of the project's audits."""
    rows: range
    """Counted from 0."""
    attempt: int
    """Among the audits of these rows that have spent their share of the risk, or may yet."""
    is_running: bool = True
    """Its labels are frozen, as they stay once they are certified."""
    is_spent: bool = False
    """One of its rows has been answered or skipped, so its share of the risk is gone for good."""
    report: RoundReport = field(default_factory=lambda: RoundReport(summary=""))
    """Of the round whose labels it froze."""
    fewest_draws: int = 0
    """Set when an audited answer changes, so that the next certificate takes a further draw."""
    proof: Proof | None = None
    """Of its last certificate, whether or not that stands."""


class Outlook(BaseModel):
    """Estimates, never promises, except for `found` and `recall_at_least`."""

    estimated_accuracy: float | None = Field(None, description="Null while it is too early to say")
    accuracy_low: float | None = Field(None, description="The range holds it nine times in ten")
    accuracy_high: float | None = None
    target_accuracy: float | None = Field(None, description="The owner's, or the default")
    answers_left: int | None = Field(None, description="Roughly, until a certificate")
    answers_left_low: int | None = None
    answers_left_high: int | None = None
    is_target_trivial: bool = Field(
        False, description="Calling every row the largest class would seem to meet the target"
    )
    audited_rows: int = Field(0, description="Answers that count in the running audit")
    withdrawn: str | None = Field(None, description="Why the last certificate no longer holds")
    found: int | None = Field(None, description="With `find`: the rows that people have confirmed")
    recall_at_least: float | None = Field(
        None, description="With `find`: what is proved so far, with 95% confidence"
    )
    estimated_missing: float | None = Field(
        None, description="With `find`: the class's rows still to find. Null while it is too early"
    )


class AuditedClass(BaseModel):
    position: int = Field(description="Among the project's classes, oldest first")
    rows: int = Field(description="With this label in the table")
    audited: int = Field(description="Audited rows that people put in this class")
    wrong: int = Field(description="Of those, the ones that were labeled otherwise")
    turned_up: bool = Field(description="Whether anyone gave any row this label")


class Certificate(BaseModel):
    """Of accuracy or, with `find`, of recall. The fields of the other claim are null."""

    accuracy_at_least: float | None = None
    recall_at_least: float | None = Field(
        None, description="The share of the class's rows that people have seen and confirmed"
    )
    sought_class: int | None = Field(None, description="Its position among the classes")
    found: int | None = Field(None, description="Its rows that people have confirmed")
    missed_at_most: int | None = None
    confidence: float
    audited_rows: int
    rows: int = Field(description="How many it covers")
    model_labeled_rows: int = Field(description="Rows that no person has checked")
    unverified_rows: int = Field(
        0, description="Of those, labeled by a file, or by a person before a class was added"
    )
    model_accuracy_at_least: float | None = Field(None, description="For those rows alone")
    errors_found: int = Field(description="Among the audited rows: wrong labels, or rows found")
    second_looks: int = Field(0, description="Audited rows that were asked again")
    changed_by_second_look: int = 0
    classes: list[AuditedClass] = []
    method: str = Field(description="How it was proved, in words")
    limits: list[str] = Field(description="What it does not promise")


def percent_at_least(share: float) -> str:
    """Rounded down, so that a promise never overstates."""
    return f"{math.floor(round(share * 10_000, 6)) / 100:g}%"
