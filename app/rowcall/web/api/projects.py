"""Routes that make and describe projects."""

from typing import Annotated

from fastapi import APIRouter, Form, Query, UploadFile

from rowcall.domain.columns import Column, ReadOptions
from rowcall.domain.parsing import parse
from rowcall.domain.project_settings import ProjectSettings
from rowcall.domain.texts import Name
from rowcall.services.access import open_project, open_projects
from rowcall.services.intake import new_projects
from rowcall.services.managing import audits, overview, project_changes, projects
from rowcall.services.managing.projects import ProjectStatus
from rowcall.services.results import maps
from rowcall.web.api.body import Body
from rowcall.web.dependencies import Db, SignedIn, Visit

router = APIRouter(prefix="/projects", tags=["Projects"])


class Retry(Body):
    read: ReadOptions | None = None


@router.post("", status_code=201)
def create_project(
    database: Db,
    caller: SignedIn,
    file: UploadFile,
    name: Annotated[Name | None, Form(description="Default: the file's name")] = None,
    settings: Annotated[str, Form(description="A JSON object")] = "{}",
) -> ProjectStatus:
    """Check the settings and the start of the file. The import goes on in the background."""
    project_id = new_projects.create_from_file(
        database,
        caller,
        name,
        parse(ProjectSettings, settings),
        file.filename or "table",
        file.file,
    )
    with database.read() as session:
        return projects.status(open_project(session, caller, project_id))


@router.get("")
def list_projects(database: Db, caller: SignedIn) -> list[ProjectStatus]:
    with database.read() as session:
        return [projects.status(access) for access in open_projects(session, caller)]


@router.get("/{project_id}")
def get_project(visit: Visit) -> ProjectStatus:
    with visit.read() as access:
        return projects.status(access)


@router.patch("/{project_id}")
def change_project(visit: Visit, body: project_changes.AnyChanges) -> ProjectStatus:
    """A new label column's labels are imported in the background, as `last_import` tells."""
    project_changes.save(visit.database, visit.caller, visit.project_id, body)
    with visit.read() as access:
        return projects.status(access)


@router.delete("/{project_id}", status_code=204)
def delete_project(
    visit: Visit, confirm: Annotated[str, Query(description="The project's name")] = ""
) -> None:
    """Delete the project with all its answers, for good."""
    with visit.write() as access:
        project_changes.remove(access, confirm)


@router.get("/{project_id}/columns")
def list_columns(visit: Visit) -> list[Column]:
    with visit.read() as access:
        return projects.columns(access)


@router.post("/{project_id}/audit", status_code=202)
def start_audit(visit: Visit) -> ProjectStatus:
    """Freeze the model's labels and audit them now. After a stop, go on to the target."""
    with visit.write() as access:
        audits.request(access)
        return projects.status(access)


@router.post("/{project_id}/stop", status_code=202)
def stop_search(visit: Visit) -> ProjectStatus:
    """With `find`: ask no more, and certify the recall that is proved so far."""
    with visit.write() as access:
        audits.stop(access)
        return projects.status(access)


@router.get("/{project_id}/certificate")
def get_certificate(visit: Visit) -> audits.IssuedCertificate:
    with visit.read() as access:
        return audits.require_certificate(access)


@router.get("/{project_id}/certificates")
def list_certificates(visit: Visit) -> list[audits.ListedCertificate]:
    """Every certificate that a batch of rows was given, oldest first."""
    with visit.read() as access:
        return audits.certificates(access)


@router.get("/{project_id}/overview")
def get_overview(visit: Visit) -> overview.Overview:
    """Rows by source and by class, and the curve of the accuracy or of the search."""
    with visit.read() as access:
        return overview.summarize(access)


@router.get("/{project_id}/rounds")
def list_rounds(
    visit: Visit, limit: Annotated[int, Query(ge=1, le=1000)] = 20
) -> list[overview.RoundSummary]:
    """What the latest rounds did, newest first."""
    with visit.read() as access:
        return overview.rounds(access, limit)


@router.get("/{project_id}/map")
def get_map(visit: Visit) -> maps.Map:
    """A t-SNE of a sample of rows. It is empty until one has been asked for."""
    with visit.read() as access:
        return maps.read(access)


@router.post("/{project_id}/map", status_code=202)
def draw_map(visit: Visit) -> None:
    with visit.write() as access:
        maps.request(access)


@router.post("/{project_id}/retry")
def retry_failed_job(visit: Visit, body: Retry | None = None) -> ProjectStatus:
    """Also reads the kept file of a failed import again, with today's classes and columns."""
    with visit.write() as access:
        projects.retry(access, body.read if body else None)
        return projects.status(access)
