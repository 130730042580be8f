"""How many rows each rule covers, and what people said of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from rowcall.db.models import GuessSource, Project
from rowcall.domain.nouns import GuessKind
from rowcall.domain.rules import MAX_RULES, is_refuted
from rowcall.services.stores import guesses, labels
from rowcall.services.stores.classes import Classes

_Bits = NDArray[np.uint8]
"""One for each row, by its number, the lowest bit first."""


@dataclass(frozen=True)
class Tally:
    """Answers to rows that a newer rule has taken over do not count."""

    rule: GuessSource
    rows: int
    overridden: int
    agreed: int
    contradicted: int

    @property
    def is_refuted(self) -> bool:
        return is_refuted(self.agreed, self.contradicted - self.rule.excused)


def rules_of(session: Session, project: Project) -> list[GuessSource]:
    """Oldest first."""
    return [each for each in guesses.sources(session, project.id) if each.kind == GuessKind.RULE]


def count(session: Session, project: Project) -> Sequence[Tally]:
    """Oldest first."""
    if not (rules := rules_of(session, project)):
        return []
    classes, (rows, answers) = Classes(session, project.id), labels.answered(session, project).T
    places, masks = rows // 8, (1 << rows % 8).astype(np.uint8)
    taken, found = np.zeros(project.row_count // 8 + 1, dtype=np.uint8), []
    for rule in reversed(rules):
        covered = _covered(session, project, rule, classes)
        said = answers[(covered & ~taken)[places] & masks > 0]
        agreed = int((said == classes.counts_as.get(rule.class_id or 0)).sum())
        found.append(
            Tally(rule, _ones(covered), _ones(covered & taken), agreed, len(said) - agreed)
        )
        if not rule.is_suspended:
            taken |= covered
    return found[::-1]


def _covered(session: Session, project: Project, rule: GuessSource, classes: Classes) -> _Bits:
    """Kept in memory, since every round asks for every rule's."""
    is_in_use = rule.class_id in classes.counts_as
    kept = _slot(rule.id, rule.created_at, rule.version, project.row_count, is_in_use)
    if not kept:
        is_covered = np.zeros(project.row_count + 1, dtype=bool)
        is_covered[guesses.read(session, rule, classes, 1, project.row_count)["row"]] = True
        kept.append(np.packbits(is_covered, bitorder="little"))
    return kept[0]


@lru_cache(maxsize=2 * MAX_RULES)
def _slot(*_: object) -> list[_Bits]:
    return []


def _ones(bits: _Bits) -> int:
    return int(np.bitwise_count(bits).sum())
