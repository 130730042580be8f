"""A project's guesses as `learning` takes them. A source is read again only once it has changed."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from sqlalchemy.orm import Session

from rowcall.db.models import GuessSource, Project
from rowcall.domain.nouns import GuessKind
from rowcall.learning.task import Guesses, KnownLabels, LabeledRows
from rowcall.services.stores import guesses
from rowcall.services.stores.classes import Classes
from rowcall.worker.numbering import ClassIndex, row_positions


class LoadedGuesses:
    def __init__(self) -> None:
        self._sources: dict[Hashable, Guesses] = {}
        self._ruled = LabeledRows()

    def added_to(
        self, known: KnownLabels, session: Session, project: Project, classes: Classes
    ) -> KnownLabels:
        basis, index = (project.row_count, *classes.counts_as.items()), ClassIndex(classes)
        sources = {
            (each.id, each.version, each.is_suspended, basis): each
            for each in guesses.sources(session, project.id)
        }
        if sources.keys() != self._sources.keys():
            ruled = guesses.ruled_classes(session, project.id, 1, project.row_count)
            rows = np.flatnonzero(ruled)
            self._ruled = LabeledRows(rows, index.positions(ruled[rows]))
            self._sources = {
                key: self._sources.get(key) or _read(session, project, classes, source)
                for key, source in sources.items()
            }
        with_rows = [each for each in self._sources.values() if len(each.rows)]
        return replace(known, guesses=with_rows, ruled=self._ruled)


def _read(session: Session, project: Project, classes: Classes, source: GuessSource) -> Guesses:
    found = guesses.read(session, source, classes, 1, project.row_count)
    return Guesses(
        row_positions(found["row"]),
        ClassIndex(classes).positions(found["class_id"]),
        found["confidence"].copy(),
        is_rule=source.kind == GuessKind.RULE and not source.is_suspended,
    )
