"""How many rows each rule covers, and what people said of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy.orm import Session

from rowcall.db.models import GuessSource, Project
from rowcall.domain.nouns import GuessKind
from rowcall.domain.rules import is_refuted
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
    classes, answers = Classes(session, project.id), labels.answered(session, project)
    places, masks = answers[:, 0] // 8, (1 << answers[:, 0] % 8).astype(np.uint8)
    taken, found = np.zeros(project.row_count // 8 + 1, dtype=np.uint8), []
    for rule in reversed(rules):
        covered = _covered(session, project, rule, classes)
        record = verdicts(rule, classes, answers[(covered & ~taken)[places] & masks > 0])
        found.append(Tally(rule, _ones(covered), _ones(covered & taken), *record))
        if not rule.is_suspended:
            taken |= covered
    return found[::-1]


def verdicts(rule: GuessSource, classes: Classes, answers: NDArray[np.int64]) -> tuple[int, int]:
    """How many of these `labels.answered` agree with it, and how many contradict it."""
    class_id = classes.counts_as.get(rule.class_id or 0, 0)
    said = answers[answers[:, 2] >= classes.editions.get(class_id, 0), 1]
    return int((said == class_id).sum()), int((said != class_id).sum())


def _covered(session: Session, project: Project, rule: GuessSource, classes: Classes) -> _Bits:
    def packed(own: guesses.Guesses) -> _Bits:
        is_covered = np.zeros(project.row_count + 1, dtype=bool)
        is_covered[own["row"]] = True
        return np.packbits(is_covered, bitorder="little")

    return guesses.summary(session, project, rule, classes, packed)


def _ones(bits: _Bits) -> int:
    return int(np.bitwise_count(bits).sum())
