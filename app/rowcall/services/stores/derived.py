"""The guesses that follow from a row's cells: a rule's, and those of the suggestion column."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from rowcall.db.database import Database
from rowcall.db.models import GuessSource, Project
from rowcall.domain.conditions import Condition
from rowcall.domain.nouns import GuessKind
from rowcall.services.access import lock_project
from rowcall.services.stores import cells, guesses, imported_labels
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import all_columns
from rowcall.services.stores.guesses import Guesses
from rowcall.tables import conditions


def catch_up(database: Database, project_id: int) -> Project:
    """Read the rows that such a source has not seen. Returns the project as of when none is."""
    while True:
        with database.read() as session:
            before, classes = session.get_one(Project, project_id), Classes(session, project_id)
            behind = [
                each
                for each in guesses.sources(session, project_id)
                if each.derived_rows is not None and each.derived_rows < before.row_count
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
                if source and source.derived_rows == old.derived_rows:
                    guesses.write(session, source, own)
                    source.derived_rows = before.row_count


def derive(
    database: Database, project: Project, classes: Classes, sources: Sequence[GuessSource]
) -> list[Guesses]:
    """Each source's guesses for the rows that it has not seen, in one pass over them."""
    first = min(each.derived_rows or 0 for each in sources) + 1
    parts = [[guesses.of([], [])] for _ in sources]
    for block in cells.scan(database, project, first, project.row_count):
        rows = np.arange(first, first := first + len(block))
        for source, own in zip(sources, parts, strict=True):
            found = _of_block(project, classes, source, block)
            found["row"] = rows
            own.append(found[(found["class_id"] > 0) & (rows > (source.derived_rows or 0))])
    return [np.concatenate(own) for own in parts]


def _of_block(project: Project, classes: Classes, source: GuessSource, block: pa.Table) -> Guesses:
    if source.kind == GuessKind.RULE:
        wanted = [Condition.model_validate(each) for each in source.conditions]
        is_met = conditions.meets(block, wanted, all_columns(project))
        return guesses.of(np.zeros(len(block)), is_met * (source.class_id or 0))
    class_ids = imported_labels.class_ids(block[source.name], classes.ids)
    return guesses.of(np.zeros(len(block)), class_ids)
