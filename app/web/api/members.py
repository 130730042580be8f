"""Routes for a project's members."""

from fastapi import APIRouter

from app.domain.nouns import Role
from app.services import members
from app.web.api.body import Body
from app.web.dependencies import Visit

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
