"""What a file that has been read adds to a project. Every check comes before the first write."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rowcall.db.database import Database
from rowcall.db.models import Import, Project
from rowcall.domain.columns import Column
from rowcall.domain.errors import TooLarge, listed
from rowcall.domain.limits import MAX_ROWS
from rowcall.services.intake import fitting, label_files, row_ids
from rowcall.services.intake.label_files import LabelColumns
from rowcall.services.intake.new_projects import require_columns, require_features
from rowcall.services.managing import imports
from rowcall.services.managing.imports import ImportCounts
from rowcall.services.stores import cells
from rowcall.services.stores.columns import Special, all_columns, with_labels_or_guesses
from rowcall.tables import confidences
from rowcall.tables.kinds import profile_columns
from rowcall.worker import equal_rows
from rowcall.worker.equal_rows import EqualRows

NAMED_ROWS = 1000


@dataclass(frozen=True)
class ImportPlan:
    table: pa.Table
    rows: NDArray[np.int64]
    """The project's row for each row of the file. Those past its end are new, and 0 is none."""
    label_column: str | None
    counts: ImportCounts
    columns: list[Column] | None = None
    """Of the first file."""
    adds_classes: bool = False
    notes: list[str] = field(default_factory=list)


def plan_import(database: Database, project: Project, job: Import, table: pa.Table) -> ImportPlan:
    if job.column_change is not None:
        return _own_column(job.column_change["new"], table)
    if job.labels_only is not None:
        return _labels(database, project, LabelColumns(**job.labels_only), table)
    if project.row_count:
        return _append(database, project, job, table)
    with database.read() as session:
        choices = imports.first(session, project.id)
    return _first(project, choices, table)


def _own_column(name: str | None, table: pa.Table) -> ImportPlan:
    return ImportPlan(table, np.arange(1, len(table) + 1), name, ImportCounts())


def _first(project: Project, choices: Import, table: pa.Table) -> ImportPlan:
    special = Special.of(project).names
    require_columns(special, table.column_names)
    require_features(table.column_names, [*special, *choices.excluded_columns])
    if project.id_column is not None:
        row_ids.require_unique(table[project.id_column], project.id_column)
    _check_confidences(project, table)
    columns = profile_columns(table, choices.column_kinds)
    for column in columns:
        column.included = column.name not in choices.excluded_columns
    rows, notes = np.arange(1, len(table) + 1), []
    if left_out := [each.name for each in columns if not each.included]:
        notes.append(f"Columns that the model leaves out: {listed(left_out)}.")
    if lost := [name for name in choices.excluded_columns if name not in table.column_names]:
        notes.append(
            f"This file has no column {listed(lost)} to leave out. If it goes by another name "
            "now, leave that out in the settings."
        )
    counts = ImportCounts(added_rows=len(rows))
    return ImportPlan(
        table, rows, project.label_column, counts, columns, choices.adds_classes, notes
    )


def _append(database: Database, project: Project, job: Import, table: pa.Table) -> ImportPlan:
    table = fitting.fit_to_project(database, project, table)
    _check_confidences(project, table)
    rows, counts = np.zeros(len(table), dtype=np.int64), ImportCounts()
    is_new = np.ones(len(table), dtype=bool)
    if name := project.id_column:
        row_ids.require_unique(table[name], name)
        stored = cells.read_all(database, project)
        rows = row_ids.positions_in(table[name], stored[name]) + 1
        is_new = rows == 0
        known = np.flatnonzero(~is_new)
        changed = known[_differs(table.take(known), stored.take(rows[known] - 1), project)]
        rows[changed] = 0  # A label for other cells says nothing about the stored ones.
        counts.known_rows, counts.changed_rows = len(known) - len(changed), len(changed)
        counts.changed_ids = table[name].take(changed[:NAMED_ROWS]).to_pylist()
    elif not job.again:
        optional = with_labels_or_guesses(project)
        compared = [each for each in all_columns(project) if each.name not in optional]
        stored_blocks = cells.scan(database, project, 1, project.row_count)
        equal = equal_rows.compare(table, stored_blocks, compared)
        counts.equal_rows = equal.count
        if counts.equal_rows == len(table) and (repeat := _repeat(database, project, table, equal)):
            return repeat
    counts.added_rows = int(is_new.sum())
    if project.row_count + counts.added_rows > MAX_ROWS:
        raise TooLarge(f"A project holds at most {MAX_ROWS:,} rows. Start another for these.")
    rows[is_new] = project.row_count + 1 + np.arange(counts.added_rows)
    return ImportPlan(table, rows, project.label_column, counts)


def _check_confidences(project: Project, table: pa.Table) -> None:
    if name := project.suggestion_confidence_column:
        confidences.require_most(table[name], name)


def _repeat(
    database: Database, project: Project, table: pa.Table, equal: EqualRows
) -> ImportPlan | None:
    """If the file has just the rows of an import, or of the table. Its labels may still be news."""
    with database.read() as session:
        earlier = session.scalars(imports.WITH_ROWS, {"project": project.id}).all()
    batches = [(each.rows, f"the file {listed([each.filename])}") for each in earlier]
    for rows, what in [*batches, (range(1, project.row_count + 1), "the whole table")]:
        if equal.are_just(rows):
            note = (
                f"This repeats {what} (rows {rows.start:,} to {rows[-1]:,}), so no row was added. "
                "To add them once more, send it again and choose to repeat it."
            )
            name, counts = project.label_column, ImportCounts(known_rows=len(rows))
            labels = (
                (table[name], cells.read_whole_column(database, project, name)) if name else None
            )
            twins = equal.twins(rows, labels)
            return ImportPlan(table, twins, name, counts, notes=[note])
    return None


def _labels(
    database: Database, project: Project, names: LabelColumns, table: pa.Table
) -> ImportPlan:
    rows, own = label_files.match_rows(database, project, names, table)
    meaning = f"matched with the project's column {listed([own])}" if own else "read as row numbers"
    note = f"The file's column {listed([names.id_column])} was {meaning}."
    return ImportPlan(table, rows, names.label_column, ImportCounts(), notes=[note])


def _differs(sent: pa.Table, stored: pa.Table, project: Project) -> NDArray[np.bool_]:
    differs = np.zeros(len(sent), dtype=bool)
    for name in set(sent.column_names) - set(Special.of(project)):
        differs |= np.asarray(pc.not_equal(sent[name], stored[name]), dtype=bool)
    return differs
