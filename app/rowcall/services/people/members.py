"""Who is in a project, in which role."""

from pydantic import BaseModel
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from rowcall.db.models import Lease, Membership, Project, User
from rowcall.domain.errors import Conflict
from rowcall.domain.nouns import Role
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.people import accounts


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


def remove(access: Access, name: str) -> None:
    """Their answers stay, and count until an owner sets them aside."""
    access.require(Right.MANAGE)
    user = accounts.get_user(access.session, name)
    _keep_an_owner(access, user)
    for model in (Membership, Lease):
        access.session.execute(
            delete(model).filter_by(project_id=access.project.id, user_id=user.id)
        )


def set_aside(access: Access, name: str, *, aside: bool) -> None:
    """Stop counting all of one person's answers, or count them again."""
    access.require_to_change(Right.MANAGE)
    project, user = access.project, accounts.get_user(access.session, name)
    if aside != (user.id in project.set_aside):
        project.set_aside = sorted(set(project.set_aside) ^ {user.id})
        access.session.execute(delete(Lease).filter_by(project_id=project.id, user_id=user.id))
        what = "set aside" if aside else "brought back"
        progress.recount(project, f"One annotator's answers were {what}.")


def labelers(session: Session, project: Project) -> set[int]:
    """The users who could answer a row."""
    query = select(User.id).join(Membership).filter_by(project_id=project.id)
    able = query.where(User.active, Membership.role.in_(Right.LABEL.value))
    return set(session.scalars(able)) - set(project.set_aside)


def _keep_an_owner(access: Access, leaving: User) -> None:
    if not any(m.role == Role.OWNER and m.user != leaving.name for m in list_members(access)):
        raise Conflict("A project needs an owner. Make someone else an owner first.")
