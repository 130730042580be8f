"""The New project screen: a file, a look at how it was read, and the start."""

from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request, Response, UploadFile

from rowcall.domain.columns import ColumnKind, ReadOptions
from rowcall.domain.errors import InvalidInput, Unavailable
from rowcall.services.access import require_admin
from rowcall.services.intake import kept_options, new_projects, readings, uploads
from rowcall.services.intake.drafts import Draft
from rowcall.services.people.credentials import Caller
from rowcall.web.dependencies import Db, PathId, SignedIn
from rowcall.web.pages.draft_form import DraftForm, meaning_option
from rowcall.web.pages.forms import Typed, leave_for
from rowcall.web.pages.project_form import ENCODINGS, METHODS, SEPARATORS, Filled
from rowcall.web.rendering import render

router = APIRouter(prefix="/projects/new")

_PREVIEW_ROWS = 5
_WAIT_SECONDS = 1


async def _admin(caller: SignedIn) -> Caller:
    require_admin(caller)
    return caller


async def _draft_form(form: Filled) -> DraftForm:
    return DraftForm.sent(form.values)


Admin = Annotated[Caller, Depends(_admin)]
Entries = Annotated[DraftForm, Depends(_draft_form)]


@router.get("")
def new_project_page(request: Request, caller: Admin) -> Response:
    return render(request, "new_project/page.html", {})


@router.post("")
def upload(
    request: Request, database: Db, caller: Admin, file: UploadFile, entries: Typed = ""
) -> Response:
    """`entries` is the form so far, in one field, since multipart garbles some column names."""
    upload_id = new_projects.stage_file(database, caller, file.filename or "", file.file)
    form = DraftForm.sent(dict(parse_qsl(entries, keep_blank_values=True)))
    fitting = ReadOptions()
    with suppress(InvalidInput):  # What was mistyped for the last file does not fit either.
        kept = form.read_options().model_dump(exclude_defaults=True)
        fitting = kept_options.with_kept(file.file, fitting, kept, form.group("use."))
    form = form.with_read_options(fitting.model_fields_set)
    return preview(request, database, caller, upload_id, form)


@router.post("/{upload_id}/preview")
def preview(
    request: Request,
    database: Db,
    caller: Admin,
    upload_id: PathId,
    form: Entries,
    whole: bool = False,
) -> Response:
    """With `whole`, the reply is 204 for as long as the rest of the file is being read."""
    context: dict[str, Any] = {
        "upload": uploads.find_own(database, caller, upload_id),
        "form": form,
        "methods": METHODS,
        "encodings": ENCODINGS,
        "separators": SEPARATORS,
        "kinds": list(ColumnKind),
        "meaning_option": meaning_option,
    }
    try:
        reading = readings.of(database, caller, upload_id, form.read_options())
    except InvalidInput as error:
        context |= {"draft": None, "seen": None, "columns": [], "error": str(error)}
    else:
        if whole and not reading.wait(_WAIT_SECONDS):
            return Response(status_code=204)
        seen = reading.seen
        context |= {"seen": seen, "columns": seen.columns(), "rows": seen.rows(_PREVIEW_ROWS)}
        context |= {"draft": Draft(seen, form.choices()), "error": reading.fault}
    return render(request, "new_project/form.html", context)


@router.post("/{upload_id}")
def start(database: Db, caller: Admin, upload_id: PathId, form: Entries) -> Response:
    """An error shows beside the button, and the form stays as it is."""
    reading = readings.of(database, caller, upload_id, form.read_options())
    guess = Draft(reading.seen, form.choices())
    if guess.is_id_guessed and guess.id_column:  # Our own guess should not fail the import.
        with suppress(Unavailable):
            reading.wait(_WAIT_SECONDS)
    if reading.fault:
        raise InvalidInput(reading.fault)
    draft = Draft(reading.seen, form.choices(as_shown=not reading.is_done))
    draft.require_sound()
    name = form.name(uploads.find_own(database, caller, upload_id).filename)
    project_id = new_projects.create_from_upload(
        database, caller, name, form.settings(draft), upload_id
    )
    readings.forget(upload_id)
    return leave_for(f"/projects/{project_id}/label")
