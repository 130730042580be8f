"""Making a project from a file. Whatever can be checked at once is, before anything is stored."""

import secrets
from collections.abc import Iterable
from itertools import filterfalse
from typing import BinaryIO

from rowcall.db.database import Database
from rowcall.db.models import Import, Membership, Project, Upload
from rowcall.domain.classes import class_key
from rowcall.domain.errors import InvalidInput, listed
from rowcall.domain.method_settings import parse_method_settings
from rowcall.domain.nouns import Lane, Role
from rowcall.domain.project_settings import ProjectSettings, require_method_can_find
from rowcall.services.access import require_admin
from rowcall.services.intake import label_column, previews, row_ids, suggestion_column, uploads
from rowcall.services.intake.previews import Preview
from rowcall.services.people.credentials import Caller
from rowcall.services.stores import jobs, suggestion_sources
from rowcall.services.stores.classes import ClassIds, append_classes
from rowcall.services.stores.columns import Special
from rowcall.tables import confidences, matching

_STORED_OTHERWISE = {
    "classes",
    "descriptions",
    "find",
    "seed",
    "read",
    "column_kinds",
    "excluded_columns",
}


def create_from_file(
    database: Database,
    caller: Caller,
    name: str | None,
    settings: ProjectSettings,
    filename: str,
    file: BinaryIO,
) -> int:
    require_admin(caller)
    project, classes = plan(name or uploads.tidy_name(filename), settings, file)
    upload = uploads.stage(database, caller, filename, file)
    return store(database, project, classes, settings, upload)


def stage_file(database: Database, caller: Caller, filename: str, file: BinaryIO) -> int:
    """Keep a file for `readings` and `create_from_upload`, and return the upload's id."""
    require_admin(caller)
    return uploads.stage(database, caller, filename, file).id


def create_from_upload(
    database: Database, caller: Caller, name: str, settings: ProjectSettings, upload_id: int
) -> int:
    require_admin(caller)
    upload = uploads.find_own(database, caller, upload_id)
    with uploads.opened(database, upload.id) as file:
        project, classes = plan(name, settings, file)
    return store(database, project, classes, settings, upload)


def plan(name: str, settings: ProjectSettings, file: BinaryIO) -> tuple[Project, dict[str, str]]:
    """Check the settings against the file. The classes come with their descriptions."""
    special = Special.of(settings)
    read = matching.expecting(settings.read, special)
    settings, seen = settings.model_copy(update={"read": read}), previews.look(file, read)
    parse_method_settings(settings.method, settings.method_settings)
    if settings.find:
        require_method_can_find(settings.method)
    present = seen.head.column_names
    require_columns([*special.names, *settings.column_kinds, *settings.excluded_columns], present)
    special.require_distinct()
    require_features(present, [*special.names, *settings.excluded_columns])
    if sureness := special.suggestion_confidence_column:
        confidences.require_most(seen.head[sureness], sureness)
    if settings.id_column is not None:
        row_ids.require_unique(seen.head[settings.id_column], settings.id_column)
    project = Project(
        name=name,
        column_names=seen.head.column_names,
        seed=secrets.randbelow(2**31) if settings.seed is None else settings.seed,
        **settings.model_dump(exclude=_STORED_OTHERWISE),
    )
    return project, _described_classes(settings, seen, file)


def store(
    database: Database,
    project: Project,
    classes: dict[str, str],
    settings: ProjectSettings,
    upload: Upload,
) -> int:
    with database.write() as session:
        session.add(project)
        session.flush()
        for added in append_classes(session, project.id, classes):
            added.description = classes[added.name]
            if settings.find and class_key(added.name) == class_key(settings.find.name):
                project.sought_class_id, project.target_recall = added.id, settings.find.recall
        suggestion_sources.follow_column(session, project)
        if upload.user_id is not None:
            session.add(Membership(project_id=project.id, user_id=upload.user_id, role=Role.OWNER))
        session.add(
            Import(
                project_id=project.id,
                upload_id=upload.id,
                filename=upload.filename,
                read_options=settings.read.model_dump(exclude_defaults=True),
                column_kinds=settings.column_kinds,
                excluded_columns=settings.excluded_columns,
                adds_classes=settings.classes is None,
            )
        )
        jobs.request(session, project.id, Lane.IMPORT)
    return project.id


def require_columns(wanted: Iterable[str], present: list[str]) -> None:
    missing = [name for name in wanted if name not in present]
    if missing:
        raise InvalidInput(
            f"The file has no column {listed(missing)}. Its columns are {listed(present, 40)}."
        )


def require_features(present: list[str], unused: Iterable[str]) -> None:
    if set(present) <= set(unused):
        raise InvalidInput(
            "The file has no column to learn from, besides the label, the id, suggestions "
            "and those left out."
        )


def _described_classes(settings: ProjectSettings, seen: Preview, file: BinaryIO) -> dict[str, str]:
    classes = _starting_classes(settings, seen)
    keys = set(map(class_key, classes))
    named = [*settings.descriptions, *([settings.find.name] if settings.find else [])]
    if unknown := [name for name in named if class_key(name) not in keys]:
        if settings.classes is None and not seen.is_whole_file:
            # A rare class or a typo? Only the rest can tell, and a failed import would be too late.
            whole = previews.look(file, settings.read, whole=True)
            return _described_classes(settings, whole, file)
        described = [name for name in settings.descriptions if name in unknown]
        fault = (
            f"There is a description for {listed(described)}, but no such class."
            if described
            else f"find: {listed(unknown)} is not a class."
        )
        raise InvalidInput(f"{fault} The classes are {listed(classes, 40)}.")
    texts = {class_key(name): text for name, text in settings.descriptions.items()}
    return {name: texts.get(class_key(name), "") for name in classes}


def _starting_classes(settings: ProjectSettings, seen: Preview) -> list[str]:
    named = {class_key(name): name for name in settings.label_values.values() if name}
    classes = list(settings.classes or named.values())
    known, found = ClassIds.planned(classes, settings.label_values), []
    labels, guessed = settings.label_column, settings.suggestion_column
    if labels is not None:
        may_add = settings.classes is None
        found = label_column.new_classes(seen.head[labels], labels, known, may_add=may_add)
    elif guessed is not None and settings.classes is None:
        found = suggestion_column.new_classes(seen.head[guessed], guessed, known)
    # Whether a dash is a class depends on the others, so then it is left to the import.
    classes += found if seen.is_whole_file else filterfalse(label_column.is_filler, found)
    if seen.is_whole_file or (labels is None and guessed is None):
        label_column.require_two_classes(len(classes))
    if guessed is not None and seen.is_whole_file:
        known = ClassIds.planned(classes, settings.label_values)
        label_column.require_a_class(seen.head[guessed], guessed, classes, known)
    return classes if settings.classes else label_column.in_natural_order(classes)
