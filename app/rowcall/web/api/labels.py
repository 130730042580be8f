"""Routes for programs that pull labels."""

import asyncio
import time
from collections.abc import Iterator
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Header, Query, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from rowcall.domain.nouns import Source
from rowcall.domain.project_settings import ClassName
from rowcall.domain.texts import MAX_ID
from rowcall.services.results import label_pages, predicting
from rowcall.services.results.exports import Export
from rowcall.services.results.filters import ABOUT_IMPORT, ABOUT_WRONG, Filters
from rowcall.services.results.log_exports import LogExport
from rowcall.services.stores.cells import Record
from rowcall.tables.writer import MEDIA_TYPES, ExportFormat
from rowcall.web.api.body import Body
from rowcall.web.dependencies import Visit
from rowcall.web.downloads import as_download

router = APIRouter(prefix="/projects/{project_id}", tags=["Labels"])


class RowLabel(BaseModel):
    row: int
    id: str | None = Field(None, description="Only with an `id_column`")
    label: str | None
    source: Source | None
    confidence: float | None = Field(description="The model's estimate; 1 for a given label")


class LabelPage(BaseModel):
    items: list[RowLabel]
    removed: list[int] = Field(
        default=[], description="With `since` and a filter: rows that left it"
    )
    next_cursor: str | None
    round: int


class UnseenRows(Body):
    rows: list[Record] = Field(min_length=1, max_length=1000)


async def _filter(
    source: Annotated[list[Source] | None, Query()] = None,
    min_confidence: Annotated[float | None, Query(ge=0, le=1)] = None,
    max_confidence: Annotated[float | None, Query(ge=0, le=1)] = None,
    label: Annotated[ClassName | None, Query(description="Only rows of this class")] = None,
    import_id: Annotated[
        int | None, Query(alias="import", ge=1, le=MAX_ID, description=ABOUT_IMPORT)
    ] = None,
    wrong_file_labels: Annotated[bool, Query(description=ABOUT_WRONG)] = False,
) -> Filters:
    return Filters(
        source or (),
        min_confidence,
        max_confidence,
        label,
        import_id=import_id,
        wrong_file_labels=wrong_file_labels,
    )


Wanted = Annotated[Filters, Depends(_filter)]


@router.get("/labels", response_model=LabelPage, responses={304: {"description": "No change"}})
def pull_labels(
    visit: Visit,
    wanted: Wanted,
    cursor: str | None = None,
    limit: Annotated[int, Query(ge=1, le=label_pages.MAX_PAGE)] = 1000,
    since: Annotated[
        int | None, Query(ge=0, le=MAX_ID, description="Only rows relabeled since this `round`")
    ] = None,
    if_none_match: Annotated[str, Header()] = "",
) -> Response:
    """One cursor walk reads the model labels of one round, also while people label."""
    while True:
        with visit.read() as access:
            etag = f'"{label_pages.version(access)}"' if if_none_match and not cursor else ""
            is_same, set_id = etag and etag in if_none_match, access.project.prediction_set_id
            page = None if is_same else label_pages.read_page(access, cursor, limit, wanted, since)
        is_needed = wanted.is_set or (page and page.next_cursor)
        if not is_needed or label_pages.hold(visit.database, page.set_id if page else set_id):
            break
    if page is None:
        return Response(status_code=304, headers={"ETag": etag})
    # Passing 10,000 items through pydantic would take most of the request's time.
    body: dict[str, object] = {
        "items": page.items,
        "next_cursor": page.next_cursor,
        "round": page.round,
    }
    if page.removed is not None:
        body["removed"] = page.removed
    headers = {"ETag": f'"{page.version}"'}
    return Response(orjson.dumps(body), headers=headers, media_type="application/json")


_A_FILE: dict[int | str, dict[str, Any]] = {
    200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}
}
Raw = Annotated[bool, Query(description="CSV: no ' before cells that look like formulas")]
Bom = Annotated[bool, Query(description="CSV: a byte order mark, so that Excel reads accents")]


@router.get("/export", response_class=StreamingResponse, responses=_A_FILE)
def export_table(
    visit: Visit,
    wanted: Wanted,
    format: ExportFormat = ExportFormat.CSV,
    raw: Raw = False,
    bom: Bom = False,
    probabilities: Annotated[bool, Query(description="Add a column for each class")] = False,
    file_labels: Annotated[
        bool, Query(description="Add the file's label, and whether a person found it wrong")
    ] = False,
) -> StreamingResponse:
    """Every row once, in order: its cells, then its label, source and confidence."""
    with visit.read() as access:
        export = Export(access, wanted, probabilities=probabilities, with_file_labels=file_labels)
    content = export.stream(visit.database, format, raw=raw, bom=bom)
    return _file(content, export.project.name, format)


@router.get("/answers", response_class=StreamingResponse, responses=_A_FILE)
def export_answers(
    visit: Visit, format: ExportFormat = ExportFormat.CSV, raw: Raw = False, bom: Bom = False
) -> StreamingResponse:
    """The full log: every answer, undo, ruling and imported label."""
    with visit.read() as access:
        export = LogExport(access)
    name = f"{export.project.name} answers"
    return _file(export.stream(visit.database, format, raw=raw, bom=bom), name, format)


@router.post("/predict")
async def predict(visit: Visit, body: UnseenRows) -> predicting.Predictions:
    """A label and a confidence for each row, in order. The rows are not kept."""

    def ask() -> int:
        with visit.read() as access:
            request = predicting.prepare(access, body.rows)
        with visit.write() as access:
            return predicting.ask(access, request)

    request_id, began = await run_in_threadpool(ask), time.monotonic()
    while True:  # It waits without a thread, or a few slow requests would take them all.
        waited = time.monotonic() - began
        await asyncio.sleep(0.01 + waited / 20)
        if found := await run_in_threadpool(predicting.collect, visit.database, request_id, waited):
            return found


def _file(content: Iterator[bytes], name: str, format: ExportFormat) -> StreamingResponse:
    headers = as_download(f"{name}.{format}")
    return StreamingResponse(content, media_type=MEDIA_TYPES[format], headers=headers)
