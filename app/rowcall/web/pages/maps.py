"""The Map screen. Its script reads the points from the REST API."""

from fastapi import APIRouter, Request, Response

from rowcall.services.access import Right
from rowcall.services.managing import projects
from rowcall.web.dependencies import Visit
from rowcall.web.rendering import render

router = APIRouter()


@router.get("/projects/{project_id}/map")
def map_page(request: Request, visit: Visit) -> Response:
    with visit.read() as access:
        access.require(Right.PULL)
        return render(request, "map.html", {"project": projects.status(access)})
