"""Sending a file of suggestions, removing a source, and turning file labels into suggestions."""

from fastapi import APIRouter, Request, Response, UploadFile

from rowcall.domain.parsing import parse
from rowcall.services.intake.suggestions import CONFIDENCE, Suggester, SuggestionFile
from rowcall.services.managing import suggestions
from rowcall.web.dependencies import PathId, Visit
from rowcall.web.pages.forms import Text
from rowcall.web.pages.project_form import Filled
from rowcall.web.pages.settings import save, show_settings
from rowcall.web.pages.settings_data import render_data, render_offer

router = APIRouter(prefix="/projects/{project_id}/settings/data/suggestions")


@router.post("")
def add_file(request: Request, visit: Visit, file: UploadFile, form: Filled) -> Response:
    suggester = Suggester(visit.database, visit.caller, visit.project_id)
    receipt = suggester.add_file(file.file, form.read_options(), parse(SuggestionFile, form.values))
    return render_data(request, visit, receipt=receipt)


@router.post("/columns")
def offer_columns(
    request: Request, visit: Visit, form: Filled, file: UploadFile | None = None
) -> Response:
    return render_offer(request, visit, form, file, confidence=CONFIDENCE)


@router.post("/from-labels")
def from_labels(visit: Visit, column: Text = "") -> Response:
    """The page names the column that it showed, which a colleague may have changed since."""
    save(visit, suggestion_column=column)
    return Response(status_code=204)


@router.post("/{source_id}/remove")
def remove(visit: Visit, source_id: PathId) -> Response:
    with visit.write() as access:
        suggestions.remove(access, source_id)
    return show_settings(visit, "/data")
