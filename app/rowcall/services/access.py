"""Who may do what in a project. Every project service starts from an `Access`."""

from dataclasses import dataclass
from enum import Enum

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from rowcall.db.models import Membership, Project
from rowcall.domain.errors import Conflict, Forbidden, NotFound
from rowcall.domain.nouns import Role
from rowcall.services.people.credentials import Caller


class Right(Enum):
    LABEL = (Role.OWNER, Role.ANNOTATOR)
    PULL = (Role.OWNER, Role.READER)
    MANAGE = (Role.OWNER,)


@dataclass(frozen=True)
class Access:
    """A member's hold on a project, for the length of one transaction."""

    session: Session
    caller: Caller
    project: Project
    membership: Membership

    def may(self, right: Right) -> bool:
        return self.membership.role in right.value

    def require_to_change(self, right: Right) -> None:
        self.require(right)
        if self.project.archived:
            raise Conflict("This project is archived. An owner can bring it back in its settings.")

    def require(self, right: Right) -> None:
        if not self.may(right):
            raise Forbidden(
                f"This needs the role {' or '.join(right.value)}, and yours is "
                f"{self.membership.role}. An owner of the project can change it."
            )


_MINE = (
    select(Project, Membership).join(Membership).where(Membership.user_id == bindparam("user_id"))
)
_ONE = _MINE.where(Project.id == bindparam("project_id"))
# Writers to a project take turns. On SQLite all writers do, and this clause is left out.
_ONE_LOCKED = _ONE.with_for_update(of=Project, key_share=True)


def open_project(session: Session, caller: Caller, project_id: int) -> Access:
    query = _ONE_LOCKED if session.info.get("writes") else _ONE
    found = session.execute(query, {"user_id": caller.id, "project_id": project_id}).first()
    if found is None:
        raise NotFound(f"There is no project {project_id}, or you are not a member of it.")
    return Access(session, caller, *found)


def open_projects(session: Session, caller: Caller) -> list[Access]:
    found = session.execute(_MINE.order_by(Project.id.desc()), {"user_id": caller.id})
    return [Access(session, caller, project, membership) for project, membership in found]


def lock_project(session: Session, project_id: int) -> Project:
    """For the worker, which acts for nobody."""
    return session.get_one(Project, project_id, with_for_update={"key_share": True})


def require_admin(caller: Caller) -> None:
    if not caller.is_admin:
        raise Forbidden("Only an admin can do this.")
