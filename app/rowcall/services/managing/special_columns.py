"""Choosing the label column and the id column of a project that exists."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from pydantic import BaseModel, Field

from rowcall.db.database import Database
from rowcall.db.models import Import, Project
from rowcall.domain.errors import Conflict, InvalidInput, listed
from rowcall.domain.nouns import Lane
from rowcall.domain.texts import Storable
from rowcall.services import progress
from rowcall.services.access import Access, Right, open_project
from rowcall.services.intake import row_ids, uploads
from rowcall.services.managing import imports
from rowcall.services.people.credentials import Caller
from rowcall.services.stores import audits, cells, imported_labels, jobs, removals
from rowcall.services.stores.classes import Classes, ClassIds
from rowcall.services.stores.columns import all_columns, column_named, features


class SpecialColumns(BaseModel):
    """One that is left out stays as it is, and null clears it."""

    label_column: Storable | None = Field(None, description="Its cells become file labels")
    id_column: Storable | None = Field(None, description="It must be filled and unique")


@dataclass(frozen=True)
class CheckedChoice:
    project: Project
    """As it was when its cells were checked."""
    label_column: str | None
    id_column: str | None


def check(
    database: Database,
    caller: Caller,
    project_id: int,
    wanted: SpecialColumns,
    label_values: Mapping[str, str | None],
) -> CheckedChoice | None:
    """None if nothing would change. It reads whole columns, so it comes before the transaction."""
    with database.read() as session:
        access = open_project(session, caller, project_id)
        access.require(Right.MANAGE)
        project, classes = access.project, Classes(session, project_id)
        names = {"label_column": project.label_column, "id_column": project.id_column}
        for role, name in wanted.model_dump(include=set(names), exclude_unset=True).items():
            is_cleared = not name or name == names[role]
            names[role] = (name or None) if is_cleared else _own_column(project, name)
        labels, ids = names.values()
        if (labels, ids) == (project.label_column, project.id_column):
            return None
        require_apart(project, labels, ids)
    if project.row_count and ids is not None and ids != project.id_column:
        row_ids.require_unique(cells.read_whole_column(database, project, ids), ids)
    if project.row_count and labels is not None and labels != project.label_column:
        _require_a_class(
            labels, cells.read_whole_column(database, project, labels), classes, label_values
        )
    return CheckedChoice(project, labels, ids)


def choose(access: Access, choice: CheckedChoice) -> None:
    """A worker imports the new label column's labels, and withdraws those of the old one."""
    access.require_to_change(Right.MANAGE)
    session, project, before = access.session, access.project, choice.project
    # A file that is being read was checked against the columns as they are.
    is_reading = any(each.column_change is None for each in imports.pending(access))
    if is_reading or _table_of(project) != _table_of(before) or removals.any_since(session, before):
        raise Conflict("An import is changing the table. Choose the columns once it is done.")
    old, new = project.label_column, choice.label_column
    _assign(access, new, choice.id_column)
    is_left_out = old is not None and old != new and _leave_out(access, old)
    if project.row_count and new != old:
        title = f"Label column: {new}" if new else "No label column"
        session.add(
            Import(
                project_id=project.id,
                filename=uploads.tidy_name(title),
                read_options={},
                labels_only={"again": True},
                column_change={"old": old, "new": new, "is_left_out": is_left_out},
            )
        )
        jobs.request(session, project.id, Lane.IMPORT)


def take_back(access: Access, change: dict[str, Any]) -> None:
    """The `column_change` of an import that is undone."""
    _assign(access, change["old"], access.project.id_column)
    if change["is_left_out"]:
        _include(access.project, change["old"], included=True)
    blanked = {(value, None) for value in change.get("blanked", [])}
    values = access.project.label_values.items()
    access.project.label_values = dict(each for each in values if each not in blanked)


def _leave_out(access: Access, name: str) -> bool:
    """A former label column would give its labels away to the model. Returns whether it was."""
    project, first = access.project, imports.first(access.session, access.project.id)
    unused = {project.label_column, project.id_column, *first.excluded_columns}
    planned = [each for each in project.column_names if each not in unused]
    used = [each.name for each in features(project)] if project.row_count else planned
    if name not in used or len(used) == 1:
        return False
    if project.row_count:
        _include(project, name, included=False)
    else:
        first.excluded_columns = [*first.excluded_columns, name]
    return True


def _include(project: Project, name: str, *, included: bool) -> None:
    project.columns = [
        each | {"included": included} if each["name"] == name else each for each in project.columns
    ]


def _assign(access: Access, labels: str | None, ids: str | None) -> None:
    session, project = access.session, access.project
    require_apart(project, labels, ids)
    learned_from, old_ids = features(project), project.id_column
    project.label_column, project.id_column = labels, ids
    if features(project) != learned_from:
        audits.drop_unfinished(session, project)
        progress.mark_changed(session, project)
    if ids != old_ids:  # Pulled labels carry the id.
        progress.mark_relabeled(session, project)


def require_apart(project: Project, labels: str | None, ids: str | None) -> None:
    """From each other, and from the columns that the model needs."""
    if labels is not None and labels == ids:
        raise InvalidInput("The label column and the id column must be different columns.")
    included = {each.name for each in all_columns(project) if each.included}
    if project.row_count and included <= {labels, ids}:
        raise InvalidInput("The model needs at least one column to learn from.")


def _own_column(project: Project, name: str) -> str:
    found = column_named(name, project.column_names)
    if found not in project.column_names:
        raise InvalidInput(
            f"There is no column {listed([name])}. There are {listed(project.column_names, 40)}."
        )
    return found


def _require_a_class(
    name: str, column: pa.ChunkedArray, classes: Classes, label_values: Mapping[str, str | None]
) -> None:
    """`label_values` are those that come with the same request."""
    if imported_labels.class_ids(column, ClassIds(classes.ids, label_values)).any():
        return
    if strays := imported_labels.strays(column, classes.ids):
        raise InvalidInput(
            f"The column {listed([name])} holds {listed(strays)}, and none of that is a class. "
            f"The classes are {listed(each.name for each in classes.active)}. "
            "Add or rename classes first, or choose another column."
        )


def _table_of(project: Project) -> object:
    return project.row_count, project.column_names, project.label_column, project.id_column
