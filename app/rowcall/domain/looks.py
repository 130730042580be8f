"""What several answers to one row amount to. They are given as classes, oldest first."""

from collections.abc import Sequence

from rowcall.domain.nouns import Standing


def agreed(answers: Sequence[int]) -> int:
    """The majority, and the earliest in a tie."""
    return max(answers, key=answers.count)


def standing_of(answers: Sequence[int], has_look: bool) -> Standing:
    """Two that agree decide a row, and so do any three."""
    is_decided = len(answers) > 2 or answers.count(answers[0]) == 2
    if not has_look:
        return Standing.SETTLED if is_decided else Standing.SINGLE
    if not is_decided:
        return Standing.SPLIT
    return Standing.CONFIRMED if agreed(answers) == answers[0] else Standing.OVERTURNED
