"""When a class is so rare that finding its rows is likely the better goal."""

from collections.abc import Mapping

RARE_SHARE = 0.05
"""Below it, labels can be 95% right without one row of the class."""
_MOST_CLASSES = 5
"""Among more, a small class is usual, and the owner is after all of them. Not tuned."""
_FEWEST_LABELS = 60
"""In so many random labels, a class of 5% is absent one time in twenty."""


def rare_class[Key](rows: Mapping[Key, float], given_labels: int) -> Key | None:
    """`rows` has each class's count or share, which rests on so many labels of people or files.

    A class that has turned up comes before one that has not, which may not exist at all.
    """
    if given_labels < _FEWEST_LABELS or len(rows) > _MOST_CLASSES:
        return None
    rare = [key for key, count in rows.items() if count < RARE_SHARE * sum(rows.values())]
    return min(rare, key=lambda key: (not rows[key], rows[key]), default=None)
