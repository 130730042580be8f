"""Routes for rules."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from rowcall.domain.rules import NewRule, RuleDraft
from rowcall.domain.texts import MAX_ID
from rowcall.services.labeling.handouts import AsOf
from rowcall.services.rules import offers, previews, rules
from rowcall.web.dependencies import PathId, Visit

router = APIRouter(prefix="/projects/{project_id}/rules", tags=["Rules"])

_REPEAT = {"model": rules.Rule, "description": "The project has this rule already"}


@router.get("")
def list_rules(visit: Visit) -> list[rules.Rule]:
    """Oldest first. Where they overlap, the newest wins."""
    with visit.read() as access:
        return rules.list_rules(access)


@router.post("", status_code=201, responses={200: _REPEAT})
def add_rule(visit: Visit, body: NewRule, response: Response) -> rules.Rule:
    """Its rows have its label once this replies, unless a person or a file gave them one."""
    rule_id, is_new = rules.add(visit.database, visit.caller, visit.project_id, body)
    response.status_code = 201 if is_new else 200
    with visit.read() as access:
        return rules.get(access, rule_id)


@router.post("/preview")
def preview_rule(visit: Visit, body: RuleDraft) -> previews.Preview:
    """What saving it would do. Nothing is stored."""
    return previews.preview(visit.database, visit.caller, visit.project_id, body)


@router.get("/offers")
def offer_rules(
    visit: Visit, row: Annotated[int, Query(ge=1, le=MAX_ID)], as_of: AsOf = None
) -> list[offers.Offer]:
    """The values that this row shares with others, the likeliest to make a rule first."""
    return offers.for_row(visit.database, visit.caller, visit.project_id, row, as_of)


@router.delete("/{rule_id}", status_code=204)
def delete_rule(visit: Visit, rule_id: PathId) -> None:
    with visit.write() as access:
        rules.remove(access, rule_id)


@router.post("/{rule_id}/resume")
def resume_rule(visit: Visit, rule_id: PathId) -> rules.Rule:
    """Put a suspended rule in force again."""
    with visit.write() as access:
        rules.resume(access, rule_id)
        return rules.get(access, rule_id)
