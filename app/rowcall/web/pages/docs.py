"""The API's reference, from files that are served here, so that it works offline."""

from fastapi import APIRouter, Request, Response

from rowcall.web.dependencies import SignedIn
from rowcall.web.rendering import render

router = APIRouter()


@router.get("/docs")
def api_reference(request: Request, caller: SignedIn) -> Response:
    return render(request, "docs.html", {})
