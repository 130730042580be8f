"""Users and their passwords."""

import re
import unicodedata
from itertools import product

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import Credential, CredentialKind, Membership, Project, User
from rowcall.domain.errors import InvalidInput, NotFound, NotSignedIn, listed
from rowcall.domain.nouns import Role
from rowcall.services.people import credentials, passwords
from rowcall.services.people.credentials import Caller
from rowcall.services.people.turns import take_turn

_USER_NAME = re.compile(r"\w[\w.@+ '-]{0,79}")
# A password that was reset counts: its user has a link, and the installation is still theirs.
_IS_ADMIN_WITH_PASSWORD = (User.is_admin, User.active, User.password_hash.is_not(None))


def find_user(session: Session, name: str) -> User | None:
    if not _USER_NAME.fullmatch(_name_key(name)):
        return None
    return session.scalar(select(User).where(User.name_key == _name_key(name)))


def get_user(session: Session, name: str) -> User:
    user = find_user(session, name)
    if user is None:
        raise NotFound(f"There is no user {listed([name])}. An admin can create one.")
    return user


def ensure_user(session: Session, name: str, *, admin: bool = False) -> User:
    """For callers that have shown their right already, such as the command line."""
    if not _USER_NAME.fullmatch(_name_key(name)):
        raise InvalidInput("A user name is 1 to 80 letters, digits, spaces and . @ + ' - _")
    user = find_user(session, name)
    if user is None:
        user = User(name=name.strip(), name_key=_name_key(name))
        session.add(user)
    if admin:
        user.is_admin = True
    session.flush()
    return user


def offer_setup(session: Session) -> str | None:
    """The secret of a link that creates the admin, as long as no admin has chosen a password."""
    session.execute(delete(Credential).where(Credential.kind == CredentialKind.SETUP))
    if session.scalar(select(exists().where(*_IS_ADMIN_WITH_PASSWORD))):
        return None
    return credentials.issue(session, CredentialKind.SETUP, None)


def check_setup(session: Session, secret: str) -> Credential:
    link = credentials.find(session, CredentialKind.SETUP, secret)
    if link is None:
        raise NotFound("This link is used or has expired. Sign in, or restart Rowcall for another.")
    return link


def complete_setup(database: Database, secret: str, name: str, password: str) -> str:
    """Create the admin, and return the secret of a browser session."""
    with database.read() as session:
        check_setup(session, secret)
    password_hash = passwords.hash_password(password)
    with database.write() as session:
        take_turn(session)
        session.delete(check_setup(session, secret))
        return _set_password(session, ensure_user(session, name, admin=True), password_hash)


def adopt_ownerless(session: Session) -> None:
    """The demo is made by nobody. It goes to the admins who can sign in, once there are any."""
    ownerless = select(Project.id).where(
        ~Project.deleted, ~exists().where(Membership.project_id == Project.id)
    )
    admins = session.scalars(select(User.id).where(*_IS_ADMIN_WITH_PASSWORD)).all()
    for project_id, user_id in product(session.scalars(ownerless).all(), admins):
        session.add(Membership(project_id=project_id, user_id=user_id, role=Role.OWNER))


def sign_in(database: Database, name: str, password: str, address: str) -> str:
    """Return the secret of a new browser session."""
    user = _check_password(database, name, password, address)
    with database.write() as session:
        if user is None or not _is_unchanged(session, user):
            raise NotSignedIn("The name or the password is wrong.")
        return credentials.issue(session, CredentialKind.SESSION, user.id)


def change_password(database: Database, caller: Caller, old: str, new: str, address: str) -> str:
    """End all of the user's browser sessions, and return the secret of a new one."""
    password_hash = passwords.hash_password(new)
    user = _check_password(database, caller.name, old, address)
    with database.write() as session:
        if user is None or not _is_unchanged(session, user):
            raise InvalidInput("The current password is wrong.")
        return _set_password(session, session.get_one(User, caller.id), password_hash)


def reset(session: Session, name: str) -> str:
    """End every way in that the user has. Return the secret of a link that sets a password."""
    take_turn(session)
    user = get_user(session, name)
    if user.password_hash is not None:
        user.password_hash = passwords.reset_mark()
    credentials.revoke_all(session, user.id, *CredentialKind)
    return credentials.issue(session, CredentialKind.INVITATION, user.id)


def check_invitation(session: Session, secret: str) -> User:
    link = credentials.find(session, CredentialKind.INVITATION, secret)
    user = session.get(User, link.user_id) if link else None
    if user is None or not user.active:
        raise NotFound("This link is used or has expired. Ask an admin for another.")
    return user


def accept_invitation(database: Database, secret: str, password: str) -> str:
    """Return the secret of a browser session."""
    with database.read() as session:
        check_invitation(session, secret)
    password_hash = passwords.hash_password(password)
    with database.write() as session:
        take_turn(session)
        return _set_password(session, check_invitation(session, secret), password_hash)


def _check_password(database: Database, name: str, password: str, address: str) -> User | None:
    with database.read() as session:
        user = find_user(session, name)
    stored = user.password_hash if user and user.active else None
    return user if passwords.verify(database, stored, password, _name_key(name), address) else None


def _is_unchanged(session: Session, checked: User) -> bool:
    """Checking a password is slow, and a reset may have come in between."""
    take_turn(session)
    user = session.get_one(User, checked.id)
    return user.active and user.password_hash == checked.password_hash


def _set_password(session: Session, user: User, password_hash: str) -> str:
    user.password_hash = password_hash
    credentials.revoke_all(session, user.id, CredentialKind.SESSION, CredentialKind.INVITATION)
    adopt_ownerless(session)
    return credentials.issue(session, CredentialKind.SESSION, user.id)


def _name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()
