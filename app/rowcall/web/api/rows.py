"""Routes that find, correct and add rows."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, Request, UploadFile
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from rowcall.domain.columns import ReadOptions
from rowcall.domain.parsing import parse
from rowcall.domain.project_settings import ClassName
from rowcall.domain.texts import MAX_ID, Storable
from rowcall.services.labeling import answers
from rowcall.services.labeling.handouts import AsOf
from rowcall.services.managing import imports, projects, undoing
from rowcall.services.results import browsing, groups
from rowcall.services.stores.cells import Record
from rowcall.web.api.body import Body
from rowcall.web.api.json_or_file import READ_OPTIONS, described, file_in, is_file
from rowcall.web.dependencies import PathId, Visit

router = APIRouter(prefix="/projects/{project_id}", tags=["Rows"])


class NewRows(Body):
    rows: list[Record] = Field(min_length=1)


class Ruling(Body):
    label: ClassName
    as_of: AsOf = None


class _Repeat(BaseModel):
    again: bool = Field(False, description="Add the rows even if this file came before")


@router.post("/rows", status_code=202, openapi_extra=described(NewRows, _Repeat))
async def append_rows(request: Request, visit: Visit) -> projects.ProjectStatus:
    """Append in the background, or give a project without rows its file. See `last_import`."""
    appender = await run_in_threadpool(visit.appender)
    if not is_file(request):
        body = await run_in_threadpool(parse, NewRows, await request.body())
        return await run_in_threadpool(appender.add_records, body.rows)
    async with request.form() as form:
        file, read = file_in(form, "rows")
        name, again = file.filename or "", parse(_Repeat, dict(form)).again
        return await run_in_threadpool(appender.add_file, name, file.file, read, again=again)


@router.post("/labels", status_code=202)
def import_labels(
    visit: Visit,
    file: UploadFile,
    label_column: Annotated[Storable, Form()] = "label",
    id_column: Annotated[
        Storable | None, Form(description="Default: the project's, or else `row`")
    ] = None,
    read: Annotated[str, Form(description=READ_OPTIONS)] = "{}",
    again: Annotated[
        bool, Form(description="Replace labels even if this file came before")
    ] = False,
) -> projects.ProjectStatus:
    """Import labels made elsewhere: by one of the project's columns, or by row number."""
    appender, options = visit.appender(), parse(ReadOptions, read)
    return appender.add_labels(
        file.filename or "", file.file, options, label_column, id_column, again=again
    )


@router.get("/imports")
def list_imports(
    visit: Visit,
    offset: Annotated[int, Query(ge=0, le=MAX_ID)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = imports.PAGE,
) -> list[imports.ImportStatus]:
    """Newest first. Labels, exports and rows take an `id` as their filter `import`."""
    with visit.read() as access:
        return imports.latest(access, offset, limit)


@router.post("/imports/{import_id}/undo")
def undo_import(visit: Visit, import_id: PathId) -> projects.ProjectStatus:
    """Take back the latest import's rows and labels, unless one of its rows has been answered."""
    with visit.write() as access:
        undoing.undo(access, import_id)
        return projects.status(access)


@router.get("/rows")
def find_rows(visit: Visit, query: Annotated[browsing.RowQuery, Query()]) -> browsing.FoundRows:
    with visit.read() as access:
        return browsing.find(access, query)


@router.get("/groups")
def find_groups(visit: Visit, query: Annotated[groups.GroupQuery, Query()]) -> groups.FoundGroups:
    """The values of a column among the rows that pass the filters, the commonest first."""
    with visit.read() as access:
        return groups.find(access, query)


@router.get("/rows/{row}")
def get_row(visit: Visit, row: PathId) -> browsing.LabeledRow:
    with visit.read() as access:
        return browsing.get_row(access, row)


@router.put("/rows/{row}/ruling")
def rule(visit: Visit, row: PathId, body: Ruling) -> browsing.LabeledRow:
    """Set the row's label as an owner. No answer overrides it."""
    with visit.write() as access:
        answers.rule(access, row, body.label, body.as_of)
        return browsing.get_row(access, row)


@router.delete("/rows/{row}/ruling")
def withdraw_ruling(visit: Visit, row: PathId, as_of: AsOf = None) -> browsing.LabeledRow:
    with visit.write() as access:
        answers.rule(access, row, None, as_of)
        return browsing.get_row(access, row)
