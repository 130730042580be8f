"""Adding, renaming, merging and retiring classes. None of it touches the log of answers."""

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import select, update

from rowcall.db.models import LabelClass
from rowcall.domain.classes import MAX_CLASSES, class_key
from rowcall.domain.errors import Conflict, InvalidInput, NotFound, listed
from rowcall.domain.project_settings import ClassName
from rowcall.domain.texts import Storable
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.labeling import skips
from rowcall.services.stores.classes import Classes, ClassInfo, append_classes


class ClassChanges(BaseModel):
    """A field that is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    name: ClassName | None = None
    description: Storable | None = None
    retired: bool | None = Field(
        None, description="While it is, its answers do not count and their rows are labeled anew"
    )


def list_classes(access: Access) -> list[ClassInfo]:
    """Retired ones too."""
    found = Classes(access.session, access.project.id).all.values()
    return [each for each in found if each.merged_into is None]


def add(access: Access, name: str, description: str) -> ClassInfo:
    access.require_to_change(Right.MANAGE)
    _require_free_name(access, name)
    _require_count(access, change=+1)
    (added,) = append_classes(access.session, access.project.id, [name])
    added.description = description
    _reopen_rows(access, added)
    progress.void_audit(access.session, access.project, f"The class {listed([name])} was added.")
    return _info(access, added)


def change(access: Access, class_id: int, changes: ClassChanges) -> ClassInfo:
    access.require_to_change(Right.MANAGE)
    found = _find(access, class_id)
    if changes.name is not None and changes.name != found.name:
        _require_free_name(access, changes.name, found)
        _keep_former_name(access, found)
        found.name = changes.name
        progress.mark_relabeled(access.session, access.project)
    if changes.description is not None and changes.description != found.description:
        found.description = changes.description
        progress.mark_changed(access.session, access.project)  # The model learns from it.
    if changes.retired is not None and changes.retired != found.retired:
        if found.id == Classes(access.session, access.project.id).sought:
            raise Conflict(
                f"The goal is to find the rows of {listed([found.name])}, so that class cannot be "
                "retired. Change the goal first."
            )
        _require_count(access, change=-1 if changes.retired else +1)
        found.retired = changes.retired
        if not found.retired:
            _reopen_rows(access, found)
        what = "retired" if found.retired else "brought back"
        progress.recount(
            access.session, access.project, f"The class {listed([found.name])} was {what}."
        )
    return _info(access, found)


def merge(access: Access, class_id: int, into_id: int) -> ClassInfo:
    access.require_to_change(Right.MANAGE)
    merged, heir = _find(access, class_id), _find(access, into_id)
    if merged is heir or heir.retired:
        raise InvalidInput("Choose another class, one that is in use, to merge this one into.")
    _require_count(access, change=0 if merged.retired else -1)
    # Earlier merges point straight at the heir too, so that there is never a chain to follow.
    earlier = update(LabelClass).filter_by(project_id=access.project.id, merged_into=merged.id)
    access.session.execute(earlier.values(merged_into=heir.id))
    _keep_former_name(access, merged)
    merged.merged_into = heir.id
    if not merged.retired:  # The heir now holds rows that earlier answers could not put there.
        heir.edition = max(heir.edition, merged.edition)
    cause = f"The class {listed([merged.name])} was merged into {listed([heir.name])}."
    progress.recount(access.session, access.project, cause)
    return _info(access, heir)


def _reopen_rows(access: Access, new: LabelClass) -> None:
    """Rows that were answered or skipped while the class was not on offer may belong in it."""
    new.edition = Classes(access.session, access.project.id).edition + 1
    skips.forget_plain(access.session, access.project)


def _find(access: Access, class_id: int) -> LabelClass:
    found = access.session.get(LabelClass, class_id)
    if found is None or found.project_id != access.project.id or found.merged_into:
        raise NotFound(f"This project has no class {class_id}.")
    return found


def _info(access: Access, record: LabelClass) -> ClassInfo:
    access.session.flush()
    return Classes(access.session, access.project.id).all[record.id]


def _keep_former_name(access: Access, holder: LabelClass) -> None:
    """The name that the class gives up goes on meaning it, and no class that had it earlier."""
    key = class_key(holder.name)
    for each in access.session.scalars(select(LabelClass).filter_by(project_id=holder.project_id)):
        each.former_names = [other for other in each.former_names if other != key]
    holder.former_names = [*holder.former_names, key]


def _require_free_name(access: Access, name: str, renamed: LabelClass | None = None) -> None:
    if not name:
        raise InvalidInput("A class needs a name.")
    for other in list_classes(access):
        if class_key(other.name) == class_key(name) and other.id != (renamed and renamed.id):
            fix = "Bring it back" if other.retired else "Merge the two, or choose another name"
            raise Conflict(f"There is a class {listed([other.name])} already. {fix}.")


def _require_count(access: Access, change: int) -> None:
    count = len(Classes(access.session, access.project.id).active) + change
    # A project whose first import failed may have none yet.
    if count > MAX_CLASSES or (count < 2 and change < 1):
        raise Conflict(f"A project needs 2 to {MAX_CLASSES} classes in use.")
