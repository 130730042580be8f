"""The settings of a project's classes."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from rowcall.domain.project_settings import ClassName
from rowcall.domain.texts import MAX_ID
from rowcall.services.managing import class_changes
from rowcall.services.managing.class_changes import ClassChanges
from rowcall.web.dependencies import PathId, Visit
from rowcall.web.pages.forms import Text, Ticked
from rowcall.web.pages.settings import settings_page, show_settings

router = APIRouter(prefix="/projects/{project_id}/settings/classes")

_Name = Annotated[ClassName, Form()]
_Chosen = Annotated[int, Form(ge=1, le=MAX_ID)]


@router.get("")
def classes_page(request: Request, visit: Visit) -> Response:
    with visit.read() as access:
        return settings_page(request, access, "classes", classes=class_changes.list_classes(access))


@router.post("")
def add_class(visit: Visit, name: _Name = "", description: Text = "") -> Response:
    with visit.write() as access:
        class_changes.add(access, name, description)
    return show_settings(visit, "/classes")


@router.post("/merge")
def merge_classes(visit: Visit, merged: _Chosen, into: _Chosen) -> Response:
    with visit.write() as access:
        class_changes.merge(access, merged, into)
    return show_settings(visit, "/classes")


@router.post("/{class_id}")
def change_class(
    visit: Visit,
    class_id: PathId,
    name: _Name = "",
    description: Text = "",
    retired: Ticked = False,
) -> Response:
    changes = ClassChanges(name=name, description=description, retired=retired)
    with visit.write() as access:
        class_changes.change(access, class_id, changes)
    return show_settings(visit, "/classes")
