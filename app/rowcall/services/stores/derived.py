"""The guesses that follow from a row's cells: a rule's, and those of the suggestion column."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import GuessSource, Project
from rowcall.domain.conditions import Condition
from rowcall.domain.nouns import GuessKind
from rowcall.services.access import lock_project
from rowcall.services.stores import cells, guesses, imported_labels
from rowcall.services.stores.classes import Classes, ClassIds
from rowcall.services.stores.columns import all_columns
from rowcall.services.stores.guesses import Guesses
from rowcall.tables import conditions, confidences


def catch_up(database: Database, project_id: int) -> Project:
    """Read the rows that such a source has not seen. Returns the project as of when none is."""
    while True:
        with database.read() as session:
            before, classes = session.get_one(Project, project_id), Classes(session, project_id)
            behind = [
                each
                for each in guesses.sources(session, project_id)
                if each.derived_rows is not None and _settled_rows(each, classes) < before.row_count
            ]
            if not behind:
                return before
            session.refresh(before, ["columns"])  # It is deferred, and needed after the session.
        found = derive(database, before, classes, behind)
        with database.write() as session:
            if lock_project(session, project_id).generation != before.generation:
                continue
            for old, own in zip(behind, found, strict=True):
                source = session.get(GuessSource, old.id)
                if source and _reach(source) == _reach(old):
                    _store(session, before, classes, source, own)


def derive(
    database: Database, project: Project, classes: Classes, sources: Sequence[GuessSource]
) -> list[Guesses]:
    """Each source's guesses for the rows that it has not seen, in one pass over them."""
    first = min(_settled_rows(each, classes) for each in sources) + 1
    parts = [[guesses.of([], [])] for _ in sources]
    for block in cells.scan(database, project, first, project.row_count):
        rows = np.arange(first, first := first + len(block))
        for source, own in zip(sources, parts, strict=True):
            is_news = rows > (source.derived_rows or 0)
            if source.kind == GuessKind.RULE:
                found = _ruled(project, source, block, rows)
            else:
                found = suggested(project, classes, block, rows)
                if new := _new_classes(source, classes):
                    is_news |= imported_labels.class_ids(block[project.suggestion_column], new) > 0
            own.append(found[(found["class_id"] > 0) & is_news])
    return [np.concatenate(own) for own in parts]


def suggested(project: Project, classes: Classes, table: pa.Table, rows: ArrayLike) -> Guesses:
    """What the suggestion column says of each row of the table. Class 0 is nothing."""
    class_ids = imported_labels.class_ids(table[project.suggestion_column], classes.ids)
    name = project.suggestion_confidence_column
    return guesses.of(rows, class_ids, confidences.read(table[name]) if name else np.nan)


def _ruled(project: Project, rule: GuessSource, block: pa.Table, rows: ArrayLike) -> Guesses:
    wanted = [Condition.model_validate(each) for each in rule.conditions]
    is_met = conditions.meets(block, wanted, all_columns(project))
    return guesses.of(rows, is_met * (rule.class_id or 0))


def _store(
    session: Session, project: Project, classes: Classes, source: GuessSource, found: Guesses
) -> None:
    if source.kind != GuessKind.RULE:
        source.derived_keys = list(classes.ids)
        if len(found):  # A guess that was sent under the column's name is newer than the cell.
            sent = guesses.read(session, source, classes, *found["row"][[0, -1]].tolist())
            found = found[~np.isin(found["row"], sent["row"])]
    guesses.write(session, source, found)
    source.derived_rows = project.row_count


def _new_classes(source: GuessSource, classes: Classes) -> ClassIds:
    """The values that have become classes since the suggestion column was read."""
    keys = classes.ids.keys() - (source.derived_keys or classes.ids)
    return ClassIds({key: classes.ids[key] for key in keys}, {})


def _settled_rows(source: GuessSource, classes: Classes) -> int:
    return 0 if _new_classes(source, classes) else source.derived_rows or 0


def _reach(source: GuessSource) -> object:
    return source.derived_rows, source.derived_keys
