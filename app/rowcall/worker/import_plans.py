"""What a file that has been read adds to a project. Every check comes before the first write."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rowcall.db.database import Database
from rowcall.db.models import Import, Project
from rowcall.domain.columns import Column
from rowcall.domain.errors import InvalidInput, TooLarge, listed
from rowcall.domain.limits import MAX_ROWS
from rowcall.services.intake import row_ids
from rowcall.services.intake.appends import LabelColumns, fit_to_project
from rowcall.services.intake.new_projects import require_columns
from rowcall.services.managing.imports import ImportCounts
from rowcall.services.stores import cells
from rowcall.services.stores.columns import features
from rowcall.tables.kinds import profile_columns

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


def plan_import(database: Database, project: Project, job: Import, table: pa.Table) -> ImportPlan:
    if job.labels_only is not None:
        return _labels(database, project, LabelColumns(**job.labels_only), table)
    if project.row_count:
        return _append(database, project, table)
    require_columns(filter(None, [project.label_column, project.id_column]), table.column_names)
    if project.id_column is not None:
        row_ids.require_unique(table[project.id_column], project.id_column)
    columns = profile_columns(table, job.column_kinds)
    for column in columns:
        column.included = column.name not in job.excluded_columns
    rows = np.arange(1, len(table) + 1)
    return ImportPlan(
        table, rows, project.label_column, ImportCounts(added_rows=len(rows)), columns
    )


def _append(database: Database, project: Project, table: pa.Table) -> ImportPlan:
    table = fit_to_project(table, project, features(project))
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
    counts.added_rows = int(is_new.sum())
    if project.row_count + counts.added_rows > MAX_ROWS:
        raise TooLarge(f"A project holds at most {MAX_ROWS:,} rows. Start another for these.")
    rows[is_new] = project.row_count + 1 + np.arange(counts.added_rows)
    return ImportPlan(table, rows, project.label_column, counts)


def _labels(
    database: Database, project: Project, names: LabelColumns, table: pa.Table
) -> ImportPlan:
    require_columns([names.id_column, names.label_column], table.column_names)
    ids = table[names.id_column]
    row_ids.require_unique(ids, names.id_column)
    if project.id_column is None:
        known = pa.array(np.arange(1, project.row_count + 1)).cast(pa.string())
    else:
        known = cells.read_all(database, project)[project.id_column]
    rows = row_ids.positions_in(ids, known) + 1
    if len(unknown := np.flatnonzero(rows == 0)):
        what = "id" if project.id_column else "row number"
        raise InvalidInput(
            f"The project has no row with the {what} {listed(ids.take(unknown).to_pylist(), 5)}, "
            f"first used in data row {unknown[0] + 1}. No label was imported."
        )
    return ImportPlan(table, rows, names.label_column, ImportCounts())


def _differs(sent: pa.Table, stored: pa.Table, project: Project) -> NDArray[np.bool_]:
    differs = np.zeros(len(sent), dtype=bool)
    for name in set(sent.column_names) - {project.label_column, project.id_column}:
        differs |= np.asarray(pc.not_equal(sent[name], stored[name]), dtype=bool)
    return differs
