"""The list of projects, and a project's Overview."""

from itertools import groupby
from typing import Annotated, Any
from zlib import crc32

from fastapi import APIRouter, Form, Request, Response

from rowcall.domain.method_settings import DEFAULT_METHOD
from rowcall.domain.parsing import parse
from rowcall.domain.project_settings import Find, ProjectChanges
from rowcall.services import progress, workers
from rowcall.services.access import Access, Right, open_projects
from rowcall.services.labeling import team
from rowcall.services.llm import use
from rowcall.services.managing import (
    audits,
    goals,
    imports,
    overview,
    project_changes,
    projects,
    suggestions,
    undoing,
)
from rowcall.services.rules import tallies
from rowcall.services.stores import removals
from rowcall.services.stores.classes import Classes
from rowcall.web.dependencies import Db, ProjectVisit, SignedIn, Visit
from rowcall.web.downloads import as_download
from rowcall.web.pages.forms import Ticked, Typed, share, show
from rowcall.web.pages.settings import READING
from rowcall.web.rendering import render

router = APIRouter()

_ROUNDS_AT_A_TIME = 8
_MOST_ROUNDS = 1000


@router.get("/")
def project_list(request: Request, database: Db, caller: SignedIn) -> Response:
    with database.read() as session:
        found = [projects.status(access) for access in open_projects(session, caller)]
    return render(request, "projects.html", {"projects": found})


@router.get("/projects/{project_id}")
def overview_page(request: Request, visit: Visit, rounds: int = _ROUNDS_AT_A_TIME) -> Response:
    return render(request, "overview/page.html", _overview(visit, rounds))


@router.get("/projects/{project_id}/live")
def overview_changes(
    request: Request,
    visit: Visit,
    rounds: int,
    seen: str = "",
    keep: int | None = None,
    menu: str = "",
) -> Response:
    """Counting labels reads every row, so a poll that would bring no news ends before that."""
    with visit.read() as access:
        if seen == _version(access, projects.status(access)):
            return Response(status_code=204)
    return render(request, "overview/news.html", _overview(visit, rounds, keep, menu))


@router.post("/projects/{project_id}/retry")
def retry(visit: Visit) -> Response:
    with visit.write() as access:
        projects.retry(access)
    return show(f"/projects/{visit.project_id}")


@router.post("/projects/{project_id}/pause")
def pause(visit: Visit, paused: Ticked = False) -> Response:
    with visit.write() as access:
        project_changes.change(access, ProjectChanges(paused=paused))
    return Response(status_code=204)


@router.post("/projects/{project_id}/audit")
def start_audit(visit: Visit) -> Response:
    with visit.write() as access:
        audits.request(access)
    return Response(status_code=204)


@router.post("/projects/{project_id}/target")
def set_target(visit: Visit, percent: Annotated[float, Form(ge=1, le=100)]) -> Response:
    with visit.write() as access:
        if find := goals.current(access, Classes(access.session, access.project.id)):
            changes = ProjectChanges(find=Find.of(find.name, share(percent)))
        else:
            changes = ProjectChanges(target_accuracy=share(percent))
        project_changes.change(access, changes)
    return Response(status_code=204)


@router.post("/projects/{project_id}/find")
def find_rare_class(visit: Visit, name: Typed) -> Response:
    changes = parse(ProjectChanges, {"find": {"class": name}, "method": DEFAULT_METHOD})
    with visit.write() as access:
        project_changes.change(access, changes)
    return Response(status_code=204)


@router.post("/projects/{project_id}/stop")
def stop_search(visit: Visit) -> Response:
    with visit.write() as access:
        audits.stop(access)
    return Response(status_code=204)


@router.get("/projects/{project_id}/certificate")
def download_certificate(request: Request, visit: Visit) -> Response:
    """One file that needs nothing else, to pass on with an export."""
    with visit.read() as access:
        certificate = audits.require_certificate(access)
    page = render(request, "certificate/file.html", {"certificate": certificate})
    page.headers.update(as_download(f"{certificate.project} certificate.html"))
    return page


def _overview(
    visit: ProjectVisit, count: int, keep: int | None = None, menu: str = ""
) -> dict[str, Any]:
    """With the last `count` rounds, and back to round `keep`, which someone is reading.

    `menu` names the choices that the page's export menu has.
    """
    with visit.read() as access:
        project = projects.status(access)
        count = max(1, min(count, _MOST_ROUNDS))
        rounds = _telling(overview.rounds(access, min(20 * count, _MOST_ROUNDS)))
        shown = max(count, sum(each.number >= keep for each in rounds) if keep else 0)
        summary = overview.summarize(access) if project.rows else None
        classes = Classes(access.session, access.project.id)
        return _export_choices(access, summary, menu) | {
            **READING,
            "project": project,
            "to_undo": undoing.latest(access),
            "version": _version(access, project),
            "has_worker": bool(workers.alive(access.session)),
            "agreement": team.agreement(access) if access.may(Right.MANAGE) else None,
            "llm": use.progress(access) if access.may(Right.MANAGE) else None,
            "summary": summary,
            "sought_description": classes.sought and classes.all[classes.sought].description,
            **_guess_sources(access),
            "certificates": audits.certificates(access),
            "rounds": rounds[:shown],
            "round_count": count,
            "has_older_rounds": len(rounds) > shown,
        }


def _guess_sources(access: Access) -> dict[str, Any]:
    found = tallies.rules_of(access.session, access.project) if access.may(Right.PULL) else []
    has_records = access.may(Right.PULL) and access.project.row_count
    return {
        "guess_sources": suggestions.records(access) if has_records else [],
        "rules": found if has_records else [],
        "suspended_rules": [each.id for each in found if each.is_suspended],
    }


def _export_choices(access: Access, summary: overview.Overview | None, seen: str) -> dict[str, Any]:
    """Sent only when they have changed, or each poll would undo what someone has chosen."""
    has_file_labels = bool(summary and summary.file_labels.total)
    removal = removals.latest(access.session, access.project.id)
    menu = f"{access.project.row_count}-{removal}-{has_file_labels:d}-{access.project.finds:d}"
    is_news = menu != seen and access.may(Right.PULL)
    found = imports.with_rows(access) if is_news else None
    return {"menu": menu, "imports": found, "has_file_labels": has_file_labels}


def _telling(rounds: list[overview.RoundSummary]) -> list[overview.RoundSummary]:
    """Rounds within one iteration repeat its report. The newest stands for them all."""
    return [next(alike) for _, alike in groupby(rounds, key=lambda each: each.report)]


def _version(access: Access, project: projects.ProjectStatus) -> str:
    has_worker = bool(workers.alive(access.session))
    revision = progress.revision(access.session, access.project)
    llm = use.progress(access).model_dump_json() if access.may(Right.MANAGE) else ""
    return f"{revision}-{has_worker:d}-{crc32((project.model_dump_json() + llm).encode())}"
