"""The Review screen: labels that may be wrong, and how the team works."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request, Response

from rowcall.services.access import Access
from rowcall.services.labeling import review, team
from rowcall.services.managing import projects
from rowcall.services.people import members
from rowcall.web.dependencies import Visit
from rowcall.web.pages.forms import Text, Ticked, show
from rowcall.web.pages.row_cards import cards_of
from rowcall.web.rendering import render

router = APIRouter(prefix="/projects/{project_id}/review")

Part = Literal["disagreements", "flagged", "doubted", "team"]
_LISTS: tuple[Part, ...] = ("disagreements", "flagged", "doubted")


@router.get("")
def review_page(
    request: Request, visit: Visit, part: Part | None = None, asked: bool = False
) -> Response:
    """Unless a check was just `asked` for, the page asks for one of any unchecked labels."""
    with visit.read() as access:
        found = review.read(access)
        part = part or next((each for each in _LISTS if getattr(found, each).total), "doubted")
        context = _content(access, found, part) | {"part": part, "asked": asked}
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


def _content(access: Access, found: review.Review, part: Part) -> dict[str, Any]:
    if part == "team":
        return {"team": team.summarize(access)}
    cases: review.Cases = getattr(found, part)
    return {"cases": cases, "cards": cards_of(access, {c.row: c.cells for c in cases.items})}


def _show_part(visit: Visit, part: Part) -> Response:
    return show(f"/projects/{visit.project_id}/review?part={part}&asked=true")
