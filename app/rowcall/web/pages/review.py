"""The Review screen: labels that may be wrong, and how the team works."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response

from rowcall.domain.texts import MAX_ID
from rowcall.services.access import Access
from rowcall.services.labeling import case_lists, review, team
from rowcall.services.labeling.case_lists import ListName
from rowcall.services.managing import projects
from rowcall.services.people import members
from rowcall.web.dependencies import Visit
from rowcall.web.pages.forms import Text, Ticked, show
from rowcall.web.pages.row_cards import cards_of
from rowcall.web.rendering import render

router = APIRouter(prefix="/projects/{project_id}/review")

Part = Literal[ListName, "team"]
_Place = Annotated[int, Query(ge=0, le=MAX_ID)]


@router.get("")
def review_page(
    request: Request,
    visit: Visit,
    part: Part | None = None,
    asked: bool = False,
    offset: _Place = 0,
    after: _Place = 0,
) -> Response:
    """Unless a check was just `asked` for, the page asks for one of any unchecked labels.

    The next page is the one `after` a row: each ruling shortens the list, so an offset would skip.
    """
    with visit.read() as access:
        found = review.read(access, limit=0)
        part = part or next(
            (each for each in case_lists.NAMES if getattr(found, each).total), "doubted"
        )
        context = _content(access, found, part, offset, after) | {"part": part, "asked": asked}
        context |= {"project": projects.status(access), "review": found}
    return render(request, "review/page.html", context)


@router.post("/check")
def check(visit: Visit, part: Annotated[Part, Form()] = "doubted") -> Response:
    with visit.write() as access:
        review.request(access)
    return _show_part(visit, part)


@router.get("/check")
def wait_for_check(visit: Visit, part: Part = "doubted") -> Response:
    with visit.read() as access:
        return Response(status_code=204) if review.is_checking(access) else _show_part(visit, part)


@router.post("/set-aside")
def set_aside(visit: Visit, name: Text = "", aside: Ticked = False) -> Response:
    with visit.write() as access:
        members.set_aside(access, name, aside=aside)
    return _show_part(visit, "team")


def _content(
    access: Access, found: review.Review, part: Part, offset: int, after: int
) -> dict[str, Any]:
    if part == "team":
        return {"team": team.summarize(access)}
    if after:
        offset = review.offset_after(access, part, after)
    if offset >= (total := getattr(found, part).total):
        offset = max(0, total - review.PAGE)
    cases = review.cases(access, part, offset)
    return {
        "cases": cases,
        "cards": cards_of(access, {c.row: c.cells for c in cases.items}),
        "offset": offset,
        "previous": max(0, offset - review.PAGE) if offset else None,
    }


def _show_part(visit: Visit, part: Part) -> Response:
    return show(f"/projects/{visit.project_id}/review?part={part}&asked=true")
