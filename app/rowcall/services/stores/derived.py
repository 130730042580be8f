"""The guesses that follow from a row's cells: a rule's, and those of the suggestion column."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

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
                e for e in guesses.sources(session, project_id) if _is_behind(before, classes, e)
            ]
            if not behind:
                return before
            session.refresh(before, ["columns"])  # It is deferred, and needed after the session.
        rules = [each for each in behind if each.kind == GuessKind.RULE]
        found = dict(zip(rules, of_rules(database, before, rules), strict=True))
        found |= {e: _of_column(database, before, classes, e) for e in behind if e not in found}
        with database.write() as session:
            if lock_project(session, project_id).generation != before.generation:
                continue
            for old, own in found.items():
                source = session.get(GuessSource, old.id)
                if source and source.version == old.version:
                    guesses.write(session, source, own)
                    source.derived_rows = before.row_count
                    if source.kind != GuessKind.RULE:
                        source.read_as = _reading(before, classes)


def of_rules(database: Database, project: Project, rules: Sequence[GuessSource]) -> list[Guesses]:
    """Each one's guesses for the rows that it has not seen, in one pass over them."""
    first = min((each.derived_rows or 0 for each in rules), default=project.row_count) + 1
    parts, columns = [[guesses.of([], [])] for _ in rules], all_columns(project)
    wanted = list(map(conditions_of, rules))
    for rows, block in _blocks(database, project, first):
        for rule, tests, own in zip(rules, wanted, parts, strict=True):
            is_met = conditions.meets(block, tests, columns) & (rows > (rule.derived_rows or 0))
            own.append(guesses.of(rows[is_met], rule.class_id or 0))
    return [np.concatenate(own) for own in parts]


def conditions_of(rule: GuessSource) -> list[Condition]:
    return [Condition.model_validate(each) for each in rule.conditions]


def suggested(project: Project, classes: Classes, table: pa.Table, rows: ArrayLike) -> Guesses:
    """What the suggestion column says of each row of the table. Class 0 is nothing."""
    class_ids = imported_labels.class_ids(table[project.suggestion_column], classes.ids)
    name = project.suggestion_confidence_column
    return guesses.of(rows, class_ids, confidences.read(table[name]) if name else np.nan)


def _of_column(
    database: Database, project: Project, classes: Classes, source: GuessSource
) -> Guesses:
    """Those that have changed. A guess that was sent since a cell was read is newer, and stays."""
    seen, (then, *_) = source.derived_rows or 0, source.read_as or _reading(project, classes)
    old_ids = {key: classes.counts_as.get(old, 0) for key, old in then["ids"].items()}
    is_reweighed = then["confidence"] != project.suggestion_confidence_column
    first = 1 if source.read_as != _reading(project, classes) else seen + 1
    with database.read() as session:
        sent = guesses.read(session, source, classes, first, project.row_count)
    stored, parts = np.zeros(project.row_count + 1, dtype=np.int32), [guesses.of([], [])]
    stored[sent["row"]] = sent["class_id"]
    for rows, block in _blocks(database, project, first):
        new = suggested(project, classes, block, rows)
        old = imported_labels.class_ids(block[project.suggestion_column], ClassIds(old_ids, {}))
        old *= rows <= seen
        is_changed = (new["class_id"] != old) | (is_reweighed & (old > 0))
        parts.append(new[is_changed & (stored[rows] == old)])
    return np.concatenate(parts)


def _blocks(
    database: Database, project: Project, first: int
) -> Iterator[tuple[NDArray[np.int64], pa.Table]]:
    for block in cells.scan(database, project, first, project.row_count):
        yield np.arange(first, first := first + len(block)), block


def _reading(project: Project, classes: Classes) -> list[dict[str, Any]]:
    """All that decides, besides the cells, what the suggestion column says."""
    return [{"ids": dict(classes.ids), "confidence": project.suggestion_confidence_column}]


def _is_behind(project: Project, classes: Classes, source: GuessSource) -> bool:
    if source.derived_rows is None or not project.row_count:
        return False
    is_outdated = source.kind != GuessKind.RULE and source.read_as != _reading(project, classes)
    return is_outdated or source.derived_rows < project.row_count
