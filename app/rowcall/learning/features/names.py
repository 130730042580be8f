"""The names of classes and categories, as words that can be compared."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_BREAKS = re.compile(r"[\s_/]+|(?<=[a-z])(?=[A-Z][a-z])|(?<=[^\W\d])[-.](?=[^\W\d])")
_WORD = re.compile(r"[^\W\d_]{2,}|[^\W\x00-\u052f]")
"""One letter is no word in Latin, Greek or Cyrillic."""


@dataclass(frozen=True)
class NamedClass:
    name: str
    description: str = ""


def words_in(name: str) -> frozenset[str]:
    return frozenset(_WORD.findall(name.lower()))


def spelled_out(classes: Sequence[NamedClass]) -> list[str]:
    """The names as words. They are blank if all are codes, as "A" and "B" or "class_3" are."""
    names = [_BREAKS.sub(" ", each.name).strip() for each in classes]
    wordings = {words_in(name) for name in names}
    return names if len(wordings) > 1 else [""] * len(names)
