"""Routes for a project's members."""

from fastapi import APIRouter

from rowcall.domain.nouns import Role
from rowcall.services.people import members
from rowcall.web.api.body import Body
from rowcall.web.dependencies import Visit

router = APIRouter(prefix="/projects/{project_id}/members", tags=["Members"])


class RoleChoice(Body):
    role: Role


@router.get("")
def list_members(visit: Visit) -> list[members.Member]:
    with visit.read() as access:
        return members.list_members(access)


@router.put("/{user}")
def set_role(visit: Visit, user: str, body: RoleChoice) -> members.Member:
    with visit.write() as access:
        return members.set_role(access, user, body.role)


@router.delete("/{user}", status_code=204)
def remove_member(visit: Visit, user: str) -> None:
    """Their answers stay."""
    with visit.write() as access:
        members.remove(access, user)


@router.put("/{user}/set-aside", status_code=204)
def set_answers_aside(visit: Visit, user: str) -> None:
    """None of their answers counts until it is brought back, and they get no rows."""
    with visit.write() as access:
        members.set_aside(access, user, aside=True)


@router.delete("/{user}/set-aside", status_code=204)
def bring_answers_back(visit: Visit, user: str) -> None:
    with visit.write() as access:
        members.set_aside(access, user, aside=False)
