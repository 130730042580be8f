"""What an admin does with users. There is no open sign-up."""

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from rowcall.db.models import CredentialKind, Lease, User
from rowcall.domain.errors import Conflict, listed
from rowcall.services.access import require_admin
from rowcall.services.people import accounts, credentials, members, passwords
from rowcall.services.people.credentials import Caller


class UserInfo(BaseModel):
    name: str
    admin: bool
    active: bool
    has_password: bool


class UserChanges(BaseModel):
    model_config = ConfigDict(extra="forbid")

    admin: bool | None = None
    active: bool | None = Field(None, description="False ends their sessions and tokens for good")


def list_users(session: Session, caller: Caller) -> list[UserInfo]:
    require_admin(caller)
    return [_info(user) for user in session.scalars(select(User).order_by(User.name_key))]


def create(session: Session, caller: Caller, name: str, *, admin: bool) -> str:
    """Return the secret of the new user's invitation."""
    require_admin(credentials.confirm(session, caller))
    if accounts.find_user(session, name) is not None:
        raise Conflict(f"There is a user {listed([name])} already. Send them a new link instead.")
    return accounts.reset(session, accounts.ensure_user(session, name, admin=admin).name)


def invite_again(session: Session, caller: Caller, name: str) -> str:
    """Also the way to reset a password."""
    require_admin(credentials.confirm(session, caller))
    return accounts.reset(session, name)


def change(session: Session, caller: Caller, name: str, changes: UserChanges) -> UserInfo:
    require_admin(credentials.confirm(session, caller))
    user = accounts.get_user(session, name)
    if user.id == caller.id and False in (changes.admin, changes.active):
        raise Conflict("You cannot lock yourself out. Ask another admin.")
    if user.active and changes.active is False:
        members.keep_an_owner(session, user)
    if changes.admin is not None:
        user.is_admin = changes.admin
    if changes.active is not None:
        user.active = changes.active
    if not user.active:
        credentials.revoke_all(session, user.id, *CredentialKind)
        session.execute(delete(Lease).filter_by(user_id=user.id))
    return _info(user)


def _info(user: User) -> UserInfo:
    has_password = passwords.is_usable(user.password_hash)
    return UserInfo(
        name=user.name, admin=user.is_admin, active=user.active, has_password=has_password
    )
