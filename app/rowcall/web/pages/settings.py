"""A project's settings: the general ones, the columns, the goal and the method."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from rowcall.domain.columns import ColumnKind
from rowcall.domain.parsing import parse
from rowcall.domain.project_settings import ProjectChanges
from rowcall.services.access import Access, Right
from rowcall.services.managing import class_changes, goals, project_changes, projects
from rowcall.services.managing.class_changes import ClassChanges
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import Special, all_columns
from rowcall.web.dependencies import Visit
from rowcall.web.pages.forms import Text, Ticked, Typed, leave_for, share, show
from rowcall.web.pages.project_form import ENCODINGS, METHODS, SEPARATORS, Filled, ProjectForm
from rowcall.web.rendering import render

router = APIRouter(prefix="/projects/{project_id}/settings")

READING = {"encodings": ENCODINGS, "separators": SEPARATORS}
"""For a template that takes a file."""


def settings_page(request: Request, access: Access, part: str, **context: Any) -> Response:
    access.require(Right.MANAGE)
    context |= {"project": projects.status(access), **READING}
    return render(request, f"settings/{part}.html", context)


def show_settings(visit: Visit, path: str = "") -> Response:
    return show(f"/projects/{visit.project_id}/settings{path}")


def save(visit: Visit, **changes: Any) -> None:
    with visit.read() as access:
        access.require(Right.MANAGE)
    given = parse(project_changes.AnyChanges, changes)
    project_changes.save(visit.database, visit.caller, visit.project_id, given)


@router.get("")
def general_page(request: Request, visit: Visit) -> Response:
    with visit.read() as access:
        return settings_page(request, access, "general")


@router.post("")
def save_general(visit: Visit, name: Typed = "", guidelines: Typed = "") -> Response:
    save(visit, name=name, guidelines=guidelines)
    return show_settings(visit)


@router.post("/archive")
def archive(visit: Visit, archived: Ticked = False) -> Response:
    save(visit, archived=archived)
    return leave_for(f"/projects/{visit.project_id}/settings")


@router.post("/delete")
def delete(visit: Visit, confirm: Text = "") -> Response:
    with visit.write() as access:
        project_changes.remove(access, confirm)
    return leave_for("/")


@router.get("/columns")
def columns_page(request: Request, visit: Visit) -> Response:
    with visit.read() as access:
        columns = all_columns(access.project)
        return settings_page(request, access, "columns", columns=columns, kinds=list(ColumnKind))


@router.post("/columns")
def save_columns(visit: Visit, form: Filled) -> Response:
    with visit.read() as access:
        names = access.project.column_names
    save(visit, columns=form.column_changes(names))
    return show_settings(visit, "/columns")


@router.post("/columns/special")
def save_special_columns(visit: Visit, form: Filled) -> Response:
    save(visit, **{role: form.get(role) for role in Special._fields if role in form.values})
    return show_settings(visit, "/columns")


@router.get("/method")
def method_page(request: Request, visit: Visit) -> Response:
    with visit.read() as access:
        form = ProjectForm.for_method(access.project.method, access.project.method_settings)
        classes = Classes(access.session, access.project.id)
        about = {each.name: _on_one_line(each.description) for each in classes.active}
        goal = ProjectForm.for_goal(
            goals.current(access, classes), goals.suggested(access, classes), about
        )
        return settings_page(
            request, access, "method", form=form, methods=METHODS, goal=goal, descriptions=about
        )


@router.post("/method")
def save_method(visit: Visit, form: Filled) -> Response:
    with visit.read() as access:
        access.require(Right.MANAGE)
    save(visit, method=form.get("method"), method_settings=form.method_settings())
    return show_settings(visit, "/method")


@router.post("/target")
def save_target(
    visit: Visit,
    form: Filled,
    percent: Annotated[float | None, Form(ge=1, le=100)] = None,
    audit: Ticked = False,
) -> Response:
    with visit.write() as access:
        access.require(Right.MANAGE)
        find = form.find()
        target = {} if find else {"target_accuracy": percent and share(percent)}
        project_changes.change(
            access, parse(ProjectChanges, target | {"find": find, "audit": audit})
        )
        if find:
            _describe(access, find.name, form.get("find.description"))
    return show_settings(visit, "/method")


def _describe(access: Access, name: str, text: str) -> None:
    classes = Classes(access.session, access.project.id)
    found = classes.all[classes.id_of(name)]
    if text != _on_one_line(found.description):
        class_changes.change(access, found.id, parse(ClassChanges, {"description": text}))


def _on_one_line(text: str) -> str:
    return " ".join(text.splitlines())
