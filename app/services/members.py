"""Who is in a project, in which role."""

from pydantic import BaseModel
from sqlalchemy import select

from app.db.models import Membership, User
from app.domain.errors import Conflict
from app.domain.nouns import Role
from app.services import accounts
from app.services.access import Access, Right


class Member(BaseModel):
    user: str
    role: Role


def list_members(access: Access) -> list[Member]:
    access.require(Right.MANAGE)
    found = access.session.execute(
        select(User.name, Membership.role)
        .join(Membership)
        .where(Membership.project_id == access.project.id)
        .order_by(User.name_key)
    )
    return [Member(user=name, role=role) for name, role in found]


def set_role(access: Access, name: str, role: Role) -> Member:
    access.require(Right.MANAGE)
    user = accounts.get_user(access.session, name)
    if role != Role.OWNER:
        _keep_an_owner(access, user)
    access.session.merge(Membership(project_id=access.project.id, user_id=user.id, role=role))
    return Member(user=user.name, role=role)


def _keep_an_owner(access: Access, leaving: User) -> None:
    if not any(m.role == Role.OWNER and m.user != leaving.name for m in list_members(access)):
        raise Conflict("A project needs an owner. Make someone else an owner first.")
