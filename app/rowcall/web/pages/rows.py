"""The Rows screen, a single row, and the control that corrects a label wherever one is shown."""

from typing import Annotated, Any

from fastapi import APIRouter, Form, Request, Response

from rowcall.domain.errors import Conflict, InvalidInput, NotFound
from rowcall.domain.parsing import parse
from rowcall.services.access import Access, Right
from rowcall.services.labeling import answers
from rowcall.services.labeling.handouts import AsOf
from rowcall.services.managing import imports, projects
from rowcall.services.results import browsing, file_labels, groups
from rowcall.services.stores.classes import Classes
from rowcall.web.dependencies import PathId, Visit
from rowcall.web.pages.forms import Text, show
from rowcall.web.pages.row_cards import cards_of
from rowcall.web.pages.rows_view import RowsView
from rowcall.web.rendering import render

router = APIRouter(prefix="/projects/{project_id}/rows")

_MOST_COLUMNS = 60


@router.get("")
def rows_page(request: Request, visit: Visit) -> Response:
    with visit.read() as access:
        access.require(Right.PULL)
        view = RowsView(access, request.query_params)
        context: dict[str, Any] = {"view": view, "found": None, "error": None}
        context |= {
            "project": projects.status(access),
            "imports": imports.with_rows(access),
            "has_file_labels": file_labels.exist(access),
        }
        try:
            if address := view.read_conditions():
                return show(address)
            if access.project.row_count:
                context |= _groups(access, view) if "group" in view.given else _grid(access, view)
        except (InvalidInput, Conflict) as error:  # Such as a bookmark that names a renamed class.
            context["error"] = str(error)
    return render(request, "rows/page.html", context, 422 if context["error"] else 200)


@router.get("/{row}")
def row_page(request: Request, visit: Visit, row: PathId) -> Response:
    with visit.read() as access:
        context = _verdict(access, row)
        (card,) = cards_of(access, {row: context["item"].cells})
        context |= {"project": projects.status(access), "card": card}
    return render(request, "rows/one.html", context)


@router.get("/{row}/ruling")
def verdict(request: Request, visit: Visit, row: PathId, editing: bool = False) -> Response:
    """The classes come only on request, since 200 of them for each row would swell the grid."""
    with visit.read() as access:
        access.require(Right.MANAGE)
        context = _verdict(access, row) | {"editing": editing}
        context["classes"] = [
            each.name for each in Classes(access.session, visit.project_id).active
        ]
    return render(request, "rows/ruling.html", context)


@router.post("/{row}/ruling")
def rule(
    visit: Visit, row: PathId, label: Text = "", as_of: Annotated[AsOf, Form()] = None
) -> Response:
    """No label withdraws the ruling."""
    with visit.write() as access:
        answers.rule(access, row, label or None, as_of)
    return show(f"/projects/{visit.project_id}/rows/{row}/ruling")


def _grid(access: Access, view: RowsView) -> dict[str, Any]:
    query = parse(browsing.RowQuery, view.given)
    found = browsing.find(access, query)
    texts = {item.row: item.cells for item in found.items}
    return {
        "query": query,
        "found": found,
        "cards": cards_of(access, texts, _MOST_COLUMNS),
        "ruled": browsing.ruled_rows(access, list(texts)),
    }


def _groups(access: Access, view: RowsView) -> dict[str, Any]:
    query = parse(groups.GroupQuery, view.given | {"column": view.given["group"]})
    return {"query": query, "found": groups.find(access, query)}


def _verdict(access: Access, row: int) -> dict[str, Any]:
    try:
        item = browsing.get_row(access, row)
    except InvalidInput as error:
        raise NotFound(str(error)) from error
    return {"item": item, "ruled": browsing.ruled_rows(access, [row]), "project": access.project}
