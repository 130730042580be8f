"""The New project screen: a file, a look at how it was read, and the start."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response, UploadFile

from rowcall.domain.columns import ColumnKind
from rowcall.domain.errors import InvalidInput
from rowcall.services.access import require_admin
from rowcall.services.intake import new_projects, uploads
from rowcall.services.people.credentials import Caller
from rowcall.web.dependencies import Db, PathId, SignedIn
from rowcall.web.pages.forms import leave_for
from rowcall.web.pages.project_form import ENCODINGS, METHODS, SEPARATORS, Filled, ProjectForm
from rowcall.web.rendering import render

router = APIRouter(prefix="/projects/new")

_PREVIEW_ROWS = 5


async def _admin(caller: SignedIn) -> Caller:
    require_admin(caller)
    return caller


Admin = Annotated[Caller, Depends(_admin)]


@router.get("")
def new_project_page(request: Request, caller: Admin) -> Response:
    return render(request, "new_project/page.html", {})


@router.post("")
def upload(request: Request, database: Db, caller: Admin, file: UploadFile) -> Response:
    filename = file.filename or ""
    upload_id = new_projects.stage_file(database, caller, filename, file.file)
    return preview(request, database, caller, upload_id, ProjectForm.for_file(filename))


@router.post("/{upload_id}/preview")
def preview(
    request: Request, database: Db, caller: Admin, upload_id: PathId, form: Filled
) -> Response:
    context: dict[str, Any] = {
        "upload": uploads.find_own(database, caller, upload_id),
        "form": form,
        "methods": METHODS,
        "encodings": ENCODINGS,
        "separators": SEPARATORS,
        "kinds": list(ColumnKind),
    }
    try:
        seen = new_projects.preview(database, caller, upload_id, form.read_options())
    except InvalidInput as error:
        context |= {"seen": None, "columns": [], "error": str(error)}
    else:
        context |= {"seen": seen, "columns": seen.columns(), "rows": seen.rows(_PREVIEW_ROWS)}
        context["warnings"] = seen.warnings(form.get("label_column") or None)
    return render(request, "new_project/form.html", context)


@router.post("/{upload_id}")
def start(database: Db, caller: Admin, upload_id: PathId, form: Filled) -> Response:
    """An error shows beside the button, and the form stays as it is."""
    project_id = new_projects.create_from_upload(
        database, caller, form.name(), form.settings(), upload_id
    )
    return leave_for(f"/projects/{project_id}/label")
