"""The Label screen, and the rows that it loads ahead. Its answers go to the REST API."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from rowcall.domain.errors import NotFound
from rowcall.domain.nouns import State
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.labeling import answers, handouts, queue
from rowcall.services.labeling.handouts import AsOf
from rowcall.services.managing import projects
from rowcall.services.rules import offers
from rowcall.services.stores import jobs, removals
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import with_labels_or_guesses
from rowcall.web.dependencies import PathId, Settings, Visit
from rowcall.web.pages.row_cards import RowCard, cards_of
from rowcall.web.pages.settings import READING
from rowcall.web.rendering import render

router = APIRouter(prefix="/projects/{project_id}/label")

_RECENT_ANSWERS = 8
_DIGIT_KEYS = list("1234567890")


@router.get("")
def label_page(request: Request, visit: Visit) -> Response:
    with visit.read() as access:
        recent = answers.latest(access, _RECENT_ANSWERS)
        gists = {card.row: card.gist for card in _cards(access, [each.row for each in recent])}
        project = projects.status(access)
        if _needs_file(access):
            return render(request, "label/needs_file.html", {"project": project, **READING})
        context = {
            "project": project,
            "classes": Classes(access.session, project.id).active,
            "choices": _choices(access),
            "table": _table(access),
            "keys": _keys(project.classes),
            "recent": [each.model_dump() | {"gist": gists[each.row]} for each in recent],
        }
    return render(request, "label/page.html", context)


@router.post("/deck")
def deck(
    request: Request,
    visit: Visit,
    config: Settings,
    count: Annotated[int, Query(ge=1, le=1000)],
    have: Annotated[list[int] | None, Query()] = None,
) -> Response:
    """All of the caller's leases. Those that the page does not `have` come with their cells."""
    with visit.write(durable=False) as access:
        leased = queue.lease(access, count, config.lease_seconds)
        fresh = {each.row: each.cells for each in leased.rows if each.row not in (have or ())}
        cards = {card.row: card for card in cards_of(access, fresh)}
        context = {"leased": leased, "cards": cards, **_news(access)}
    return render(request, "label/deck.html", context)


@router.get("/answered/{row}")
def answered_row(request: Request, visit: Visit, row: PathId) -> Response:
    """For changing an answer from before the page was loaded."""
    with visit.read() as access:
        access.require(Right.LABEL)
        if row > access.project.row_count or not handouts.may_see(access, row):
            raise NotFound(f"Row {row} is not among the rows that you were given.")
        context = {"card": _cards(access, [row])[0], "as_of": access.project.generation}
        return render(request, "label/card.html", context)


@router.get("/offers/{row}")
def rule_offers(request: Request, visit: Visit, row: PathId, as_of: AsOf = None) -> Response:
    found = offers.for_row(visit.database, visit.caller, visit.project_id, row, as_of)
    with visit.read() as access:
        cards = cards_of(access, {each.row: each.cells for o in found for each in o.examples})
    gists = {card.row: card.gist for card in cards}
    context = {"offers": found, "gists": gists, "project_id": visit.project_id}
    return render(request, "label/offers.html", context)


def _cards(access: Access, rows: list[int]) -> list[RowCard]:
    return cards_of(access, queue.blind_cells(access, rows))


def _news(access: Access) -> dict[str, Any]:
    """Asked for after each key press, so it takes less than a project's whole status."""
    session, project = access.session, access.project
    state, _ = progress.standing(project, jobs.of(session, project.id))
    answered = queue.count_human_labels(session, project)
    return {
        "state": state,
        "as_of": project.generation,
        "table": _table(access),
        "answered": answered,
        "report": _import_report(access) if not answered and access.may(Right.MANAGE) else "",
        "classes": _choices(access),
        "imported": projects.status(access).last_import.progress if state == State.IMPORTING else 1,
    }


def _needs_file(access: Access) -> bool:
    project = access.project
    return not project.row_count and project.state == State.FAILED and access.may(Right.MANAGE)


def _table(access: Access) -> str:
    """The page loads anew when this changes, since its cards may then be out of date."""
    project = access.project
    optional = with_labels_or_guesses(project)
    hidden = [at for at, name in enumerate(project.column_names) if name in optional]
    return repr((removals.latest(access.session, project.id), hidden, _needs_file(access)))


def _choices(access: Access) -> list[dict[str, object]]:
    """The page answers by id, since a name may mean another class by the time it arrives."""
    active = Classes(access.session, access.project.id).active
    return [{"class_id": each.id, "label": each.name} for each in active]


def _import_report(access: Access) -> str:
    """An owner comes here straight from the upload, whose preview saw only the top of the file."""
    last = projects.status(access).last_import
    return f"{last.filename}: {last.detail}" if last.detail and access.project.row_count else ""


def _keys(classes: list[str]) -> list[str]:
    """Each class's key, or none where there are too many. A digit is its own key."""
    if len(classes) > len(_DIGIT_KEYS):
        return []
    return classes if set(classes) <= set(_DIGIT_KEYS) else _DIGIT_KEYS[: len(classes)]
