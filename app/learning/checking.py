"""Checks people's answers against each other, and against a model that has not seen them."""

from dataclasses import dataclass

from app.learning.method import Answers, Floats, Ints, Task


@dataclass(frozen=True)
class Votes:
    """One entry for each answer to a row that several people have answered."""

    rows: Ints
    annotators: Ints
    labels: Ints


@dataclass(frozen=True)
class Findings:
    combined_rows: Ints
    """The rows whose votes conflict."""
    combined_labels: Ints
    """For each, the likeliest of the labels that it was given."""
    doubted_rows: Ints
    """Answered rows whose label is probably wrong, the likeliest first."""
    suggested: Ints
    confidence: Floats


def is_check_due(answered: int, answered_at_last_check: int) -> bool:
    return answered >= max(50, 1.25 * answered_at_last_check)


def check_answers(task: Task, answers: Answers, votes: Votes) -> Findings:
    raise NotImplementedError
