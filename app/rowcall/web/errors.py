"""The one place where errors become HTTP: problem+json for programs, a page for people."""

import logging
from http import HTTPStatus
from urllib.parse import quote, urlsplit

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel, Field
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from starlette.exceptions import HTTPException

from rowcall.db.faults import describe_fault
from rowcall.domain import errors
from rowcall.web.rendering import render

log = logging.getLogger(__name__)

PROBLEM_JSON = "application/problem+json"
_STATUS: dict[type, int] = {
    errors.TooLarge: 413,
    errors.InvalidInput: 422,
    errors.NotSignedIn: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.Throttled: 429,
    errors.Unavailable: 503,
}


class Problem(BaseModel):
    """RFC 9457."""

    title: str
    status: int
    detail: str = Field(description="The cause and the fix")


def install(app: FastAPI) -> None:
    expected = (
        errors.RowcallError,
        RequestValidationError,
        HTTPException,
        OperationalError,
        PoolTimeout,
        OSError,
    )
    for kind in (*expected, Exception):
        app.add_exception_handler(kind, respond)


async def respond(request: Request, error: Exception) -> Response:
    status, detail = _describe(error)
    detail = detail.encode(errors="replace").decode()  # It may quote half a character.
    problem = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    headers = dict(getattr(error, "headers", None) or {})
    is_api = request.url.path.startswith("/api/")
    if status == 401:
        if not is_api and (redirect := _to_login(request)):
            return redirect
        headers["WWW-Authenticate"] = "Bearer"
    if is_api:
        return JSONResponse(problem.model_dump(), status, headers, PROBLEM_JSON)
    return render(request, "error.html", problem.model_dump(), status)


def _describe(error: Exception) -> tuple[int, str]:
    match error:
        case errors.RowcallError():
            status = next(_STATUS[kind] for kind in type(error).__mro__ if kind in _STATUS)
            return status, str(error)
        case RequestValidationError():
            return 422, errors.explain(error.errors())
        case HTTPException(__cause__=errors.RowcallError() | OSError() as cause):
            return _describe(cause)  # FastAPI wraps what is raised while it reads a body.
        case HTTPException():
            return error.status_code, error.detail
        case PoolTimeout():
            return 503, "The server is too busy to reach its database. Try again."
        case OperationalError() | OSError():
            log.error("A request failed: %s", error)
            return 503, describe_fault(error)
    return 500, "Rowcall hit a fault of its own. The server's log has the details."


def _to_login(request: Request) -> Response | None:
    """A script's own request gets no redirect: it must see that the login has expired."""
    if "hx-request" in request.headers:
        page = urlsplit(request.headers.get("hx-current-url", "/")).path
        return Response(status_code=401, headers={"HX-Redirect": f"/login?next={quote(page)}"})
    if request.headers.get("sec-fetch-mode", "navigate") != "navigate":
        return None
    page = request.url.path if request.method == "GET" else "/"
    return RedirectResponse(f"/login?next={quote(page)}", 303)
