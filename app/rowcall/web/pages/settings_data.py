"""Appending a file, importing labels made elsewhere, and mending or undoing either."""

from typing import Any

from fastapi import APIRouter, Request, Response, UploadFile

from rowcall.domain.classes import class_key
from rowcall.domain.columns import ReadOptions
from rowcall.domain.parsing import parse
from rowcall.services.access import Right
from rowcall.services.intake import mending
from rowcall.services.managing import class_changes, imports, suggestions, undoing
from rowcall.services.managing.class_changes import ClassChanges
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import Special
from rowcall.web.dependencies import PathId, Visit
from rowcall.web.pages.forms import Text, Ticked, leave_for
from rowcall.web.pages.project_form import Filled
from rowcall.web.pages.settings import save, settings_page, show_settings
from rowcall.web.rendering import render

router = APIRouter(prefix="/projects/{project_id}/settings/data")


@router.get("")
def data_page(request: Request, visit: Visit) -> Response:
    return render_data(request, visit)


def render_data(request: Request, visit: Visit, **context: Any) -> Response:
    with visit.read() as access:
        context |= {"imports": imports.latest(access), "to_undo": undoing.latest(access)}
        return settings_page(
            request, access, "data", sources=suggestions.records(access), **context
        )


@router.post("/rows")
def append_file(visit: Visit, file: UploadFile, form: Filled, again: Ticked = False) -> Response:
    visit.appender().add_file(file.filename or "", file.file, form.read_options(), again=again)
    return show_settings(visit, "/data")


@router.post("/labels/columns")
def offer_columns(
    request: Request, visit: Visit, form: Filled, file: UploadFile | None = None
) -> Response:
    return render_offer(request, visit, form, file)


def render_offer(
    request: Request, visit: Visit, form: Filled, file: UploadFile | None, **context: Any
) -> Response:
    appender = visit.appender()
    offer = appender.offer_columns(file.file, form.read_options()) if file and file.size else None
    return render(request, "settings/label_file_columns.html", {"offer": offer} | context)


@router.post("/labels")
def import_labels(
    visit: Visit,
    file: UploadFile,
    form: Filled,
    label_column: Text = "label",
    id_column: Text = "",
    again: Ticked = False,
) -> Response:
    read = form.read_options()
    visit.appender().add_labels(
        file.filename or "", file.file, read, label_column, id_column, again=again
    )
    return show_settings(visit, "/data")


@router.post("/mend")
def mend(
    visit: Visit,
    form: Filled,
    file: UploadFile | None = None,
    classes: Text = "",
    as_before: Ticked = False,
) -> Response:
    """Save what was changed, then read the mended file, or else the kept one."""
    read = form.read_options()
    if not as_before:  # With every option set, none is taken from the last file.
        read = ReadOptions.model_validate(read.model_dump())
    with visit.read() as access:
        has_rows = access.project.row_count > 0
    if not has_rows:  # Later it would withdraw labels, for a file that may yet be refused.
        save(visit, **{n: form.get(n) for n in Special._fields if n in form.values})
    with visit.write() as access:
        access.require_to_change(Right.MANAGE)
        for line in filter(str.strip, classes.splitlines()):
            name = parse(ClassChanges, {"name": line}).name or ""
            if class_key(name) not in Classes(access.session, visit.project_id).ids:
                class_changes.add(access, name, "")
    if file and file.filename:
        visit.appender().add_file(file.filename, file.file, read, is_mended=True)
    else:
        with visit.write() as access:
            mending.read_again(access, read)
    return leave_for(f"/projects/{visit.project_id}/{'settings/data' if has_rows else 'label'}")


@router.post("/{import_id}/undo")
def undo(visit: Visit, import_id: PathId) -> Response:
    with visit.write() as access:
        undoing.undo(access, import_id)
    return leave_for(f"/projects/{visit.project_id}/settings/data")
