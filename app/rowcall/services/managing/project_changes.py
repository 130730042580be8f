"""Changing a project's settings, and deleting it."""

from sqlalchemy import delete

from rowcall.db.database import Database
from rowcall.db.models import Membership, Project
from rowcall.domain.classes import class_key
from rowcall.domain.columns import Column
from rowcall.domain.errors import InvalidInput, listed
from rowcall.domain.method_settings import parse_method_settings
from rowcall.domain.nouns import Lane
from rowcall.domain.project_settings import ColumnChanges, ProjectChanges, require_method_can_find
from rowcall.services import progress
from rowcall.services.access import Access, Right, open_project
from rowcall.services.managing import goals, imports, special_columns
from rowcall.services.managing.special_columns import SpecialColumns
from rowcall.services.people.credentials import Caller
from rowcall.services.rules import upkeep
from rowcall.services.stores import audits, cells, jobs
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import all_columns, features
from rowcall.tables.kinds import profile_columns

_SEEN_BY_THE_WORKER = {"target_accuracy", "audit", "second_look", "reask", "label_values"}
_PROFILED_CELLS = 200_000


class AnyChanges(ProjectChanges, SpecialColumns):
    """A field that is left out stays as it is."""


def save(database: Database, caller: Caller, project_id: int, changes: AnyChanges) -> None:
    """All of them or none."""
    choice = special_columns.check(database, caller, project_id, changes, changes.label_values)
    with database.write() as session:
        access = open_project(session, caller, project_id)
        if choice:
            special_columns.choose(access, choice)
        change(access, changes)


def change(access: Access, changes: ProjectChanges) -> None:
    given = changes.model_dump(exclude_unset=True, exclude={"find", *SpecialColumns.model_fields})
    (access.require if "archived" in given else access.require_to_change)(Right.MANAGE)
    project = access.project
    if given.get("method", project.method) != project.method:
        given.setdefault("method_settings", {})
    if "columns" in given:
        given["columns"] = [each.model_dump() for each in _changed_columns(access, changes.columns)]
        left_out = {each["name"] for each in given["columns"] if not each["included"]}
        former = project.former_suggestion_columns
        project.former_suggestion_columns = [name for name in former if name in left_out]
    if "label_values" in given:
        _require_classes(access, changes.label_values)
    news = {name for name, value in given.items() if value != getattr(project, name)}
    model_before = _model_of(project)
    for name in news:
        setattr(project, name, given[name])
    if "columns" in news and not features(project):
        raise InvalidInput("The model needs at least one column to learn from.")
    parse_method_settings(project.method, project.method_settings)
    if "find" in changes.model_fields_set:
        goals.choose(access, changes.find)
    if project.finds:
        require_method_can_find(project.method)
    is_new_model = _model_of(project) != model_before
    if is_new_model:
        audits.drop_unfinished(access.session, project)
    if is_new_model or news & _SEEN_BY_THE_WORKER or upkeep.outdated(access.session, project):
        progress.mark_changed(access.session, project)


def remove(access: Access, confirmation: str) -> None:
    """It is out of everyone's reach at once. A worker then deletes its data."""
    access.require(Right.MANAGE)
    project = access.project
    if confirmation != project.name:
        raise InvalidInput("To delete this project and all its answers, confirm with its name.")
    project.deleted = True
    jobs.request(access.session, project.id, Lane.PURGE)
    access.session.execute(delete(Membership).filter_by(project_id=project.id))


def _require_classes(access: Access, values: dict[str, str | None]) -> None:
    """An entry that stays as it is may have been outlived by a change of the classes."""
    classes = Classes(access.session, access.project.id)
    names = {class_key(each.name) for each in classes.active}
    for value, label in values.items() - access.project.label_values.items():
        if label and class_key(label) not in names:
            known = listed(each.name for each in classes.active)
            raise InvalidInput(
                f"label_values: {listed([label])} is not among the classes, {known}."
            )
        if class_key(value) in names and class_key(value) != class_key(label or ""):
            raise InvalidInput(f"label_values: {listed([value])} is a class, so it must stay one.")


def _model_of(project: Project) -> object:
    columns = [(each.name, each.kind) for each in features(project)]
    return columns, project.method, project.method_settings


def _changed_columns(access: Access, changes: dict[str, ColumnChanges]) -> list[Column]:
    project = access.project
    cells.check_rows(project, [])
    columns = {each.name: each for each in all_columns(access.project)}
    if unknown := [name for name in changes if name not in columns]:
        raise InvalidInput(f"There is no column {listed(unknown)}. There are {listed(columns)}.")
    given = {name: each.model_dump(exclude_unset=True) for name, each in changes.items()}
    kinds = {
        n: g["kind"] for n, g in given.items() if g.get("kind", columns[n].kind) != columns[n].kind
    }
    if kinds:
        first = imports.first(access.session, project.id)
        first.column_kinds = first.column_kinds | kinds
        last = min(project.row_count, _PROFILED_CELLS // len(columns))
        for read in profile_columns(cells.read_range(access.session, project, 1, last), kinds):
            if read.name in kinds:
                kept = columns[read.name].model_dump(include={"included", "pinned"})
                columns[read.name] = read.model_copy(update=kept)
    return [each.model_copy(update=given.get(name)) for name, each in columns.items()]
