"""Routes for a project's classes."""

from fastapi import APIRouter

from rowcall.domain.project_settings import ClassName
from rowcall.domain.texts import Positive, Storable
from rowcall.services.managing import class_changes
from rowcall.services.stores.classes import ClassInfo
from rowcall.web.api.body import Body
from rowcall.web.dependencies import PathId, Visit

router = APIRouter(prefix="/projects/{project_id}/classes", tags=["Classes"])


class NewClass(Body):
    name: ClassName
    description: Storable = ""


class Merge(Body):
    into: Positive


@router.get("")
def list_classes(visit: Visit) -> list[ClassInfo]:
    with visit.read() as access:
        return class_changes.list_classes(access)


@router.post("", status_code=201)
def add_class(visit: Visit, body: NewClass) -> ClassInfo:
    with visit.write() as access:
        return class_changes.add(access, body.name, body.description)


@router.patch("/{class_id}")
def change_class(visit: Visit, class_id: PathId, body: class_changes.ClassChanges) -> ClassInfo:
    """Rename, describe, retire or bring back a class."""
    with visit.write() as access:
        return class_changes.change(access, class_id, body)


@router.post("/{class_id}/merge")
def merge_class(visit: Visit, class_id: PathId, body: Merge) -> ClassInfo:
    """From now on this class's answers count as the other's."""
    with visit.write() as access:
        return class_changes.merge(access, class_id, body.into)
