"""Choosing the label, id and suggestion columns of a project that exists."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, Field

from rowcall.db.database import Database
from rowcall.db.models import Import, Project
from rowcall.domain.errors import Conflict, InvalidInput, listed
from rowcall.domain.nouns import Lane
from rowcall.domain.texts import Storable
from rowcall.services import progress
from rowcall.services.access import Access, Right, open_project
from rowcall.services.intake import label_column, row_ids, uploads
from rowcall.services.managing import imports
from rowcall.services.people.credentials import Caller
from rowcall.services.stores import audits, cells, jobs, removals, suggestion_sources
from rowcall.services.stores.classes import Classes, ClassIds
from rowcall.services.stores.columns import (
    Special,
    all_columns,
    column_named,
    features,
    with_labels_or_guesses,
)
from rowcall.tables import confidences


class SpecialColumns(BaseModel):
    """One that is left out stays as it is, and null clears it."""

    label_column: Storable | None = Field(None, description="Its cells become file labels")
    id_column: Storable | None = Field(None, description="It must be filled and unique")
    suggestion_column: Storable | None = Field(
        None, description="If it is the label column, the file's labels become suggestions"
    )
    suggestion_confidence_column: Storable | None = Field(None, description="From 0 to 1")


@dataclass(frozen=True)
class CheckedChoice:
    project: Project
    """As it was when its cells were checked."""
    columns: Special


def check(
    database: Database,
    caller: Caller,
    project_id: int,
    wanted: SpecialColumns,
    label_values: Mapping[str, str | None],
) -> CheckedChoice | None:
    """None if nothing would change. It reads whole columns, so it comes before the transaction.

    `label_values` are those that come with the same request.
    """
    with database.read() as session:
        access = open_project(session, caller, project_id)
        access.require(Right.MANAGE)
        project, classes = access.project, Classes(session, project_id)
        old, new = Special.of(project), _resolved(project, wanted)
        if new == old:
            return None
        require_apart(project, new)
    names, known = [each.name for each in classes.active], ClassIds(classes.ids, label_values)
    for role, name in new._asdict().items():
        if project.row_count and name is not None and name != getattr(old, role):
            column = cells.read_whole_column(database, project, name)
            if role == "id_column":
                row_ids.require_unique(column, name)
            elif role == "suggestion_confidence_column":
                confidences.require_most(column, name)
            else:
                label_column.require_a_class(column, name, names, known)
    return CheckedChoice(project, new)


def choose(access: Access, choice: CheckedChoice) -> None:
    """A worker imports the new label column's labels, and withdraws those of the old one."""
    access.require_to_change(Right.MANAGE)
    session, project, before = access.session, access.project, choice.project
    # A file that is being read was checked against the columns as they are.
    is_reading = any(each.column_change is None for each in imports.pending(access))
    if is_reading or _table_of(project) != _table_of(before) or removals.any_since(session, before):
        raise Conflict("An import is changing the table. Choose the columns once it is done.")
    old, new = Special.of(project), choice.columns
    left_out = _assign(access, new, leave_out=with_labels_or_guesses(project))
    if project.row_count and new.label_column != old.label_column:
        title = f"Label column: {new.label_column}" if new.label_column else "No label column"
        if not new.label_column and new.suggestion_column == old.label_column:
            title = "The file's labels as suggestions"
        session.add(
            Import(
                project_id=project.id,
                filename=uploads.tidy_name(title),
                read_options={},
                labels_only={"again": True},
                column_change={
                    "old": old.label_column,
                    "new": new.label_column,
                    "is_left_out": old.label_column in left_out,
                    "old_suggestions": old[2:],
                    "new_suggestion_column": new.suggestion_column,
                },
            )
        )
        jobs.request(session, project.id, Lane.IMPORT)


def before_change(project: Project, change: dict[str, Any]) -> Special:
    """The columns once this `column_change` is undone. Suggestions chosen since then stay."""
    today = Special.of(project)
    old = change.get("old_suggestions", today[2:])
    is_its_doing = old[0] != today.suggestion_column == change.get("new_suggestion_column")
    return Special(change["old"], today.id_column, *(old if is_its_doing else today[2:]))


def take_back(access: Access, change: dict[str, Any]) -> None:
    """The `column_change` of an import that is undone."""
    _assign(access, before_change(access.project, change))
    if change["is_left_out"]:
        _include(access.project, change["old"], included=True)
    blanked = {(value, None) for value in change.get("blanked", [])}
    values = access.project.label_values.items()
    access.project.label_values = dict(each for each in values if each not in blanked)


def _leave_out(access: Access, name: str) -> bool:
    """Former labels or suggestions would pass for ordinary cells. Returns whether it was."""
    project, first = access.project, imports.first(access.session, access.project.id)
    unused = {*Special.of(project), *first.excluded_columns}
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


def _assign(access: Access, new: Special, leave_out: Iterable[str] = ()) -> list[str]:
    """Returns those of `leave_out` that the model would otherwise have begun to learn from."""
    session, project = access.session, access.project
    require_apart(project, new)
    learned_from, old = features(project), Special.of(project)
    for role, name in new._asdict().items():
        setattr(project, role, name)
    left_out = [name for name in leave_out if _leave_out(access, name)]
    former = dict.fromkeys([*project.former_suggestion_columns, *old.suggesting])
    project.former_suggestion_columns = [name for name in former if name not in new]
    if new.suggestion_column != old.suggestion_column:
        suggestion_sources.follow_column(session, project)
    if new.suggesting != old.suggesting:
        progress.mark_changed(session, project)
    if features(project) != learned_from:
        audits.drop_unfinished(session, project)
        progress.mark_changed(session, project)
    if new.id_column != old.id_column:  # Pulled labels carry the id.
        progress.mark_relabeled(session, project)
    return left_out


def require_apart(project: Project, special: Special) -> None:
    """From each other, and from the columns that the model needs."""
    special.require_distinct()
    included = {each.name for each in all_columns(project) if each.included}
    if project.row_count and included <= set(special):
        raise InvalidInput("The model needs at least one column to learn from.")


def _resolved(project: Project, wanted: SpecialColumns) -> Special:
    old = Special.of(project)
    given = wanted.model_dump(include=set(Special._fields), exclude_unset=True)
    for role, name in given.items():
        is_known = not name or name == getattr(old, role)
        given[role] = (name or None) if is_known else _own_column(project, name)
    new = old._replace(**given)
    if "label_column" not in given and new.suggestion_column == old.label_column:
        new = new._replace(label_column=None)
    is_other = new.suggestion_column != old.suggestion_column
    is_left = "suggestion_confidence_column" not in given or new.suggestion_column is None
    if (
        is_other
        and is_left
        and new.suggestion_confidence_column == old.suggestion_confidence_column
    ):
        new = new._replace(suggestion_confidence_column=None)  # They were the former column's.
    return new


def _own_column(project: Project, name: str) -> str:
    found = column_named(name, project.column_names)
    if found not in project.column_names:
        raise InvalidInput(
            f"There is no column {listed([name])}. There are {listed(project.column_names, 40)}."
        )
    return found


def _table_of(project: Project) -> object:
    return project.row_count, project.column_names, Special.of(project)
