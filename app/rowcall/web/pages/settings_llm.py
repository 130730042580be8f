"""Turning the LLM on and off for a project."""

from fastapi import APIRouter, Request, Response

from rowcall.domain.parsing import parse
from rowcall.services.access import Access, Right
from rowcall.services.llm import use
from rowcall.web.dependencies import Settings, Visit
from rowcall.web.pages.project_form import Filled, ProjectForm
from rowcall.web.pages.settings import settings_page, show_settings
from rowcall.web.rendering import render

router = APIRouter(prefix="/projects/{project_id}/settings/llm")


@router.get("")
def llm_page(request: Request, visit: Visit, config: Settings) -> Response:
    with visit.read() as access:
        llm = use.status(access, config)
        example = use.example(access, None) if access.project.row_count and llm.columns else []
        shown = {"llm": llm, "example": example, "most": use.MAX_ROWS, "not_set": use.NOT_SET}
        return settings_page(request, access, "llm", **shown)


@router.post("")
def turn_on(visit: Visit, config: Settings, form: Filled) -> Response:
    with visit.write() as access:
        given = {name: form.get(name) for name in ("address", "model", "max_rows")}
        agreement = parse(use.Agreement, given | {"columns": _ticked(access, form)})
        use.turn_on(access, config, agreement)
    return show_settings(visit, "/llm")


@router.post("/off")
def turn_off(visit: Visit) -> Response:
    with visit.write() as access:
        use.turn_off(access)
    return show_settings(visit, "/llm")


@router.post("/example")
def example_prompt(request: Request, visit: Visit, form: Filled) -> Response:
    with visit.read() as access:
        columns = _ticked(access, form)
        example = use.example(access, columns) if columns else []
    return render(request, "settings/llm_example.html", {"example": example})


def _ticked(access: Access, form: ProjectForm) -> list[str]:
    access.require(Right.MANAGE)
    return [name for at, name in enumerate(access.project.column_names) if form.get(f"send-{at}")]
