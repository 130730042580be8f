"""The REST API."""

from typing import Any

from fastapi import FastAPI, Request

from rowcall.web.api import (
    accounts,
    classes,
    labeling,
    labels,
    llm,
    members,
    projects,
    review,
    rows,
    rules,
    suggestions,
)
from rowcall.web.dependencies import SignedIn
from rowcall.web.errors import PROBLEM_JSON, Problem

PREFIX = "/api/v1"

# Routes are tried in order, so the ones that annotators wait for go first.
_OFTEN = (labeling, projects, labels, rows)
_PROBLEM = {"content": {PROBLEM_JSON: {"schema": Problem.model_json_schema()}}}
_UNREADABLE = {
    "description": "The request could not be read. Broken HTTP or an address of over 64 kB is "
    "refused by the HTTP server, in plain text",
    "content": _PROBLEM["content"] | {"text/plain": {"schema": {"type": "string"}}},
}
_ERRORS: dict[int | str, dict[str, Any]] = {400: _UNREADABLE, "4XX": _PROBLEM, "5XX": _PROBLEM}


def install(app: FastAPI) -> None:
    for module in (*_OFTEN, classes, members, review, rules, suggestions, llm, accounts):
        app.include_router(module.router, prefix=PREFIX, responses=_ERRORS)
    app.add_api_route(f"{PREFIX}/openapi.json", describe, include_in_schema=False)


def describe(request: Request, _: SignedIn) -> dict[str, Any]:
    description: dict[str, Any] = request.app.openapi()
    return description
