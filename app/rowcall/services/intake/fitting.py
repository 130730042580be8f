"""How a file for an existing project is read, and fitted to the project's columns."""

import pyarrow as pa

from rowcall.db.database import Database
from rowcall.db.models import Project
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, listed
from rowcall.services.intake.new_projects import require_columns
from rowcall.services.stores import cells
from rowcall.services.stores.columns import (
    Special,
    all_columns,
    features,
    with_guesses,
    with_labels_or_guesses,
)
from rowcall.tables import matching
from rowcall.tables.formats.base import are_unnamed
from rowcall.tables.hints import spelling_conflict

_SAMPLE_ROWS = 200


def needed_columns(project: Project) -> list[str]:
    optional = with_labels_or_guesses(project)
    return [name for name in project.column_names if name not in optional]


def for_rows(read: ReadOptions, project: Project) -> ReadOptions:
    """The project's names settle a doubt about the file's header, or that it has none."""
    if not project.row_count:
        return matching.expecting(read, Special.of(project))
    if are_unnamed(project.column_names):
        return read.expecting(project.column_names)
    return matching.expecting(read, needed_columns(project))


def fit_to_project(database: Database, project: Project, table: pa.Table) -> pa.Table:
    """The project's columns in its order. The file may lack only labels and suggestions."""
    optional = with_labels_or_guesses(project)
    may_lack = ([project.label_column], with_guesses(project), optional)
    table = matching.with_names(table, all_columns(project), may_lack)
    if not set(table.column_names) & set(project.column_names):
        raise InvalidInput(
            f"The file has no column {listed(needed_columns(project))}. Its columns are "
            f"{listed(table.column_names)}. If that is a row, set the header line to 0."
        )
    require_columns(needed_columns(project), table.column_names)
    if unknown := [name for name in table.column_names if name not in project.column_names]:
        raise InvalidInput(
            f"The project has no column {listed(unknown)}, and its cells would be lost. "
            "Remove it from the file."
        )
    with database.read() as session:
        stored = cells.read_range(session, project, 1, min(project.row_count, _SAMPLE_ROWS))
    names = table.column_names
    table = pa.table([matching.with_formulas(table[name], stored[name]) for name in names], names)
    for name in set(optional).difference(names):
        table = table.append_column(name, pa.repeat("", len(table)))
    if conflict := spelling_conflict(table, features(project)):
        raise InvalidInput(conflict)
    return table.select(project.column_names)
