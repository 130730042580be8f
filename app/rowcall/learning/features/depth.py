"""How closely a method reads the terms of a text."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Depth:
    characters: int
    """Of each cell."""
    terms: int
    """The commonest are kept. A model holds a weight for each term and class."""
    weights: tuple[float, float, float]
    """Of words, pairs and runs. Tuned."""
    kept_bytes: int
    """A table's terms are kept if they take no more, and are otherwise read again each time."""
    joins_columns: bool
    """The longest column is read with the others before it, so a title's words count there too."""


SKIM = Depth(1_000, 40_000, (1.0, 0.8, 0.5), 100_000_000, joins_columns=False)
CLOSE = Depth(5_000, 200_000, (1.0, 1.0, 0.3), 300_000_000, joins_columns=True)
"""For a rare class, which one rare phrase may give away. Tuned on the three screening tables."""
