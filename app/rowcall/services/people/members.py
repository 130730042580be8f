"""Who is in a project, in which role."""

from pydantic import BaseModel
from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from rowcall.db.models import Credential, CredentialKind, Lease, Membership, Project, User
from rowcall.domain.errors import Conflict, listed
from rowcall.domain.nouns import Role
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.people import accounts, passwords
from rowcall.services.people.turns import take_turn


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


def add(access: Access, name: str, role: Role) -> Member:
    access.require(Right.MANAGE)
    user = accounts.get_user(access.session, name)
    if (member := access.session.get(Membership, (access.project.id, user.id))) is not None:
        raise Conflict(
            f"{listed([user.name])} is a member already, as {member.role}. "
            "Change their role in the list."
        )
    return set_role(access, name, role)


def set_role(access: Access, name: str, role: Role) -> Member:
    access.require(Right.MANAGE)
    user = accounts.get_user(access.session, name)
    if role != Role.OWNER:
        keep_an_owner(access.session, user, access.project)
    access.session.merge(Membership(project_id=access.project.id, user_id=user.id, role=role))
    return Member(user=user.name, role=role)


def remove(access: Access, name: str) -> None:
    """Their answers stay, and count until an owner sets them aside."""
    access.require(Right.MANAGE)
    user = accounts.get_user(access.session, name)
    keep_an_owner(access.session, user, access.project)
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
        progress.recount(access.session, project, f"One annotator's answers were {what}.")


def labelers(session: Session, project: Project) -> set[int]:
    """The users who could answer a row."""
    query = select(User.id).join(Membership).filter_by(project_id=project.id)
    able = query.where(User.active, Membership.role.in_(Right.LABEL.value))
    return set(session.scalars(able)) - set(project.set_aside)


def keep_an_owner(session: Session, leaving: User, project: Project | None = None) -> None:
    """Refuse to let a user stop owning a project, or any, that nobody else could then run."""
    take_turn(session)
    owned = select(Project).join(Membership).filter_by(user_id=leaving.id, role=Role.OWNER)
    found = session.scalars(owned.where(Project.id == project.id) if project else owned).all()
    if stranded := [each.name for each in found if not _able_owners(session, each) - {leaving.id}]:
        raise Conflict(
            f"A project needs an owner who can sign in, and {listed(stranded)} would have none. "
            "Make someone with a password or a token an owner first."
        )


def _able_owners(session: Session, project: Project) -> set[int]:
    has_token = exists().where(
        Credential.user_id == User.id, Credential.kind == CredentialKind.TOKEN
    )
    owners = session.execute(
        select(User.id, User.password_hash, has_token)
        .join(Membership)
        .where(Membership.project_id == project.id, Membership.role == Role.OWNER, User.active)
    )
    return {user_id for user_id, stored, token in owners if token or passwords.is_usable(stored)}
