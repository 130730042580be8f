"""Appending a file to a project, and importing labels made elsewhere."""

from fastapi import APIRouter, Request, Response, UploadFile

from rowcall.services.managing import imports
from rowcall.web.dependencies import Visit
from rowcall.web.pages.forms import Text, Ticked
from rowcall.web.pages.project_form import ENCODINGS, SEPARATORS, Filled
from rowcall.web.pages.settings import settings_page, show_settings

router = APIRouter(prefix="/projects/{project_id}/settings/data")


@router.get("")
def data_page(request: Request, visit: Visit) -> Response:
    with visit.read() as access:
        found = imports.latest(access)
        return settings_page(
            request, access, "data", imports=found, encodings=ENCODINGS, separators=SEPARATORS
        )


@router.post("/rows")
def append_file(visit: Visit, file: UploadFile, form: Filled) -> Response:
    visit.appender().add_file(file.filename or "", file.file, form.read_options())
    return show_settings(visit, "/data")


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
