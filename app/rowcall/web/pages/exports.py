"""The Overview's export menu. The files themselves come from the REST API."""

import json
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Response

from rowcall.domain.errors import Conflict
from rowcall.domain.nouns import Source
from rowcall.domain.texts import MAX_ID
from rowcall.services.access import Access, Right
from rowcall.services.results.exports import Export
from rowcall.services.results.filters import Filters
from rowcall.services.results.log_exports import LogExport
from rowcall.services.stores.classes import Classes
from rowcall.tables.writer import ExportFormat
from rowcall.web.dependencies import Visit
from rowcall.web.pages.forms import Ticked

router = APIRouter(prefix="/projects/{project_id}/export")

_Format = Annotated[ExportFormat, Form()]
_Confidence = Annotated[float | None, Form(ge=0, le=1)]


@router.post("")
def offer_table(
    visit: Visit,
    format: _Format = ExportFormat.CSV,
    source: Annotated[list[Source] | None, Form()] = None,
    min_confidence: _Confidence = None,
    max_confidence: _Confidence = None,
    import_id: Annotated[int | None, Form(alias="import", ge=1, le=MAX_ID)] = None,
    wrong_file_labels: Ticked = False,
    found: Ticked = False,
    probabilities: Ticked = False,
    file_labels: Ticked = False,
    raw: Ticked = False,
) -> Response:
    with visit.read() as access:
        access.require(Right.PULL)
        source, label = ([Source.HUMAN], _sought(access)) if found else (source, None)
        wanted = Filters(
            source or (), min_confidence, max_confidence, label, import_id, wrong_file_labels
        )
        export = Export(access, wanted, probabilities=False, with_file_labels=False)
    query = {
        "source": source,
        "label": label,
        "min_confidence": min_confidence,
        "max_confidence": max_confidence,
        "import": import_id,
        "wrong_file_labels": wrong_file_labels,
        "probabilities": probabilities,
        "file_labels": file_labels,
        "raw": raw,
    }
    return _offer(visit, export, "export", format, query)


@router.post("/answers")
def offer_log(visit: Visit, format: _Format = ExportFormat.CSV, raw: Ticked = False) -> Response:
    with visit.read() as access:
        export = LogExport(access)
    return _offer(visit, export, "answers", format, {"raw": raw})


def _sought(access: Access) -> str:
    classes = Classes(access.session, access.project.id)
    if classes.sought is None:
        raise Conflict("The goal is no longer to find a class, so there are no rows found.")
    return classes.names[classes.sought]


def _offer(
    visit: Visit, export: Export | LogExport, path: str, format: ExportFormat, query: dict[str, Any]
) -> Response:
    # This only checks that the format can hold it. A download could not say why it failed.
    export.stream(visit.database, format)
    given = {name: value for name, value in query.items() if value is not None} | {"format": format}
    if format == ExportFormat.CSV:  # People open these in Excel.
        given["bom"] = True
    url = f"/api/v1/projects/{visit.project_id}/{path}?{urlencode(given, doseq=True)}"
    return Response(status_code=204, headers={"HX-Trigger": json.dumps({"download": url})})
