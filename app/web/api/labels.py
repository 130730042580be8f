"""Routes for programs that pull labels."""

from typing import Annotated

import orjson
from fastapi import APIRouter, Depends, Header, Query, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from app.domain.nouns import Source
from app.services import exports, label_pages
from app.services.labels import LabelFilter
from app.tables.writer import MEDIA_TYPES, ExportFormat
from app.web.dependencies import Visit
from app.web.downloads import as_download

router = APIRouter(prefix="/projects/{project_id}", tags=["Labels"])


class RowLabel(BaseModel):
    row: int
    id: str | None = Field(None, description="Only with an `id_column`")
    label: str | None
    source: Source | None
    confidence: float | None = Field(description="The model's estimate; 1 for a given label")


class LabelPage(BaseModel):
    items: list[RowLabel]
    next_cursor: str | None
    round: int


async def _filter(
    source: Annotated[list[Source] | None, Query()] = None,
    min_confidence: Annotated[float | None, Query(ge=0, le=1)] = None,
) -> LabelFilter:
    return LabelFilter(source or (), min_confidence)


Wanted = Annotated[LabelFilter, Depends(_filter)]


@router.get("/labels", response_model=LabelPage, responses={304: {"description": "No change"}})
def pull_labels(
    visit: Visit,
    wanted: Wanted,
    cursor: str | None = None,
    limit: Annotated[int, Query(ge=1, le=label_pages.MAX_PAGE)] = 1000,
    if_none_match: Annotated[str, Header()] = "",
) -> Response:
    """One cursor walk reads the model labels of one round, also while people label."""
    while True:
        with visit.read() as access:
            etag = f'"{label_pages.version(access)}"'
            if etag in if_none_match:
                return Response(status_code=304, headers={"ETag": etag})
            page = label_pages.read_page(access, cursor, limit, wanted)
        if label_pages.hold(visit.database, page):
            break
    # Passing 10,000 items through pydantic would take most of the request's time.
    body = {"items": page.items, "next_cursor": page.next_cursor, "round": page.round}
    return Response(orjson.dumps(body), headers={"ETag": etag}, media_type="application/json")


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def export_table(
    visit: Visit,
    wanted: Wanted,
    format: ExportFormat = ExportFormat.CSV,
    raw: Annotated[
        bool, Query(description="CSV: no ' before cells that look like formulas")
    ] = False,
) -> StreamingResponse:
    """Every row once, in order: its cells, then its label, source and confidence."""
    with visit.read() as access:
        export = exports.prepare(access, wanted)
    return StreamingResponse(
        export.stream(visit.database, format, raw=raw),
        media_type=MEDIA_TYPES[format],
        headers=as_download(f"{export.project.name}.{format}"),
    )
