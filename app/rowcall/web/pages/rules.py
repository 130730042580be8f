"""The list of rules, and a new one's preview."""

from fastapi import APIRouter, Request, Response

from rowcall.domain.conditions import from_where
from rowcall.domain.parsing import parse
from rowcall.domain.rules import FEWEST_CONTRADICTIONS, NewRule, RuleDraft
from rowcall.services.managing import projects
from rowcall.services.rules import previews, rules
from rowcall.services.stores import audits
from rowcall.web.dependencies import PathId, Visit
from rowcall.web.pages.forms import Typed, leave_for, show
from rowcall.web.pages.row_cards import cards_of
from rowcall.web.rendering import render

router = APIRouter(prefix="/projects/{project_id}/rules")

_MOST_COLUMNS = 30


@router.get("")
def rules_page(request: Request, visit: Visit) -> Response:
    with visit.read() as access:
        context = {
            "rules": rules.list_rules(access),
            "project": projects.status(access),
            "is_audited": bool(audits.of_accuracy(access.session, access.project)),
            "fewest": FEWEST_CONTRADICTIONS,
        }
    return render(request, "rules/list.html", context)


@router.get("/new")
def new_rule_page(request: Request, visit: Visit, where: str, label: str = "") -> Response:
    draft = parse(RuleDraft, _fields(where, label))
    preview = previews.preview(visit.database, visit.caller, visit.project_id, draft)
    with visit.read() as access:
        examples = {each.row: each.cells for each in preview.examples}
        context = {
            "project": projects.status(access),
            "conditions": [each.model_dump(exclude_none=True) for each in draft.conditions],
            "preview": preview,
            "cards": cards_of(access, examples, _MOST_COLUMNS),
        }
    return render(request, "rules/new.html", context)


@router.post("")
def add_rule(visit: Visit, where: Typed, label: Typed) -> Response:
    new = parse(NewRule, _fields(where, label))
    rule_id, _ = rules.add(visit.database, visit.caller, visit.project_id, new)
    return leave_for(f"/projects/{visit.project_id}/rules#rule-{rule_id}")


@router.post("/{rule_id}/delete")
def delete_rule(visit: Visit, rule_id: PathId) -> Response:
    with visit.write() as access:
        rules.remove(access, rule_id)
    return show(f"/projects/{visit.project_id}/rules")


@router.post("/{rule_id}/resume")
def resume_rule(visit: Visit, rule_id: PathId) -> Response:
    with visit.write() as access:
        rules.resume(access, rule_id)
    return show(f"/projects/{visit.project_id}/rules")


def _fields(where: str, label: str) -> dict[str, object]:
    return {"conditions": from_where(where), "label": label or None}
