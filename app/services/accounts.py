"""Users and their passwords."""

import re
import unicodedata
from functools import cache
from itertools import product

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from argon2.profiles import RFC_9106_LOW_MEMORY
from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from app.db.database import Database
from app.db.models import Credential, CredentialKind, Membership, Project, User
from app.domain.errors import InvalidInput, NotFound, NotSignedIn, listed
from app.domain.nouns import Role
from app.services import credentials

MIN_PASSWORD = 10

_USER_NAME = re.compile(r"\w[\w.@+ '-]{0,79}")
_IS_ADMIN_WITH_PASSWORD = (User.is_admin, User.password_hash.is_not(None))
_hasher = PasswordHasher.from_parameters(RFC_9106_LOW_MEMORY)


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
    """The secret of a link that creates the admin, as long as no admin can sign in."""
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
    password_hash = hash_password(password)
    with database.write() as session:
        session.delete(check_setup(session, secret))
        user = ensure_user(session, name, admin=True)
        user.password_hash = password_hash
        adopt_ownerless(session)
        return credentials.issue(session, CredentialKind.SESSION, user.id)


def adopt_ownerless(session: Session) -> None:
    """The demo is made by nobody. It goes to the admins who can sign in, once there are any."""
    ownerless = select(Project.id).where(
        ~Project.deleted, ~exists().where(Membership.project_id == Project.id)
    )
    admins = session.scalars(select(User.id).where(*_IS_ADMIN_WITH_PASSWORD)).all()
    for project_id, user_id in product(session.scalars(ownerless).all(), admins):
        session.add(Membership(project_id=project_id, user_id=user_id, role=Role.OWNER))


def sign_in(database: Database, name: str, password: str) -> str:
    """Return the secret of a new browser session."""
    with database.read() as session:
        user = find_user(session, name)
    # An unknown name costs as much as a wrong password, so that timing does not tell them apart.
    matches = _matches(user.password_hash if user else None, password)
    if user is None or not matches:
        raise NotSignedIn("The name or the password is wrong.")
    with database.write() as session:
        return credentials.issue(session, CredentialKind.SESSION, user.id)


def hash_password(password: str) -> str:
    if not MIN_PASSWORD <= len(password) <= 1000:
        raise InvalidInput(f"A password needs {MIN_PASSWORD} to 1,000 characters.")
    return _hasher.hash(password)


def _matches(password_hash: str | None, password: str) -> bool:
    try:
        return _hasher.verify(password_hash or _decoy_hash(), password) and bool(password_hash)
    except VerificationError:
        return False


@cache
def _decoy_hash() -> str:
    return _hasher.hash("")


def _name_key(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()
