"""Secrets that stand for a user: API tokens, browser sessions and one-time links."""

import hashlib
import secrets
import time
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, or_, select
from sqlalchemy.orm import Session

from rowcall.db.models import Credential, CredentialKind, User
from rowcall.domain.errors import Conflict, NotFound, NotSignedIn
from rowcall.services.people.turns import take_turn

SESSION_SECONDS = 14 * 24 * 3600
_LIFETIMES = {
    CredentialKind.SESSION: SESSION_SECONDS,
    CredentialKind.SETUP: 24 * 3600,
    CredentialKind.INVITATION: 3 * 24 * 3600,
}

_MATCHES = (
    Credential.digest == bindparam("digest"),
    Credential.kind == bindparam("kind"),
    or_(Credential.expires_at.is_(None), Credential.expires_at > bindparam("now")),
)
_CALLERS = (
    select(User.id, User.name, User.is_admin, Credential.id).join(Credential).where(User.active)
)
_HOLDER = _CALLERS.where(*_MATCHES)


@dataclass(frozen=True)
class Caller:
    id: int
    name: str
    is_admin: bool
    credential_id: int


@dataclass(frozen=True)
class TokenInfo:
    id: int
    name: str
    created_at: float


def issue(session: Session, kind: CredentialKind, user_id: int | None, name: str = "") -> str:
    secret = f"rc_{secrets.token_urlsafe(32)}"
    expires_at = time.time() + _LIFETIMES[kind] if kind in _LIFETIMES else None
    session.add(
        Credential(
            digest=_digest(secret), kind=kind, user_id=user_id, name=name, expires_at=expires_at
        )
    )
    return secret


def create_token(session: Session, user_id: int, name: str) -> str:
    if not session.get_one(User, user_id).active:
        raise Conflict("This user is deactivated. An admin can bring them back.")
    return issue(session, CredentialKind.TOKEN, user_id, name)


def create_own_token(session: Session, caller: Caller, name: str) -> str:
    return create_token(session, confirm(session, caller).id, name)


def list_tokens(session: Session, caller: Caller) -> list[TokenInfo]:
    query = select(Credential).filter_by(user_id=caller.id, kind=CredentialKind.TOKEN)
    found = session.scalars(query.order_by(Credential.id))
    return [TokenInfo(each.id, each.name, each.created_at) for each in found]


def revoke_token(session: Session, caller: Caller, token_id: int) -> None:
    query = select(Credential).filter_by(id=token_id, user_id=caller.id, kind=CredentialKind.TOKEN)
    token = session.scalar(query)
    if token is None:
        raise NotFound(f"You have no token {token_id}.")
    session.delete(token)


def revoke_all(session: Session, user_id: int, *kinds: CredentialKind) -> None:
    session.execute(
        delete(Credential).where(Credential.user_id == user_id, Credential.kind.in_(kinds))
    )


def identify(session: Session, kind: CredentialKind, secret: str) -> Caller:
    holder = session.connection().execute(_HOLDER, _lookup(kind, secret)).first()
    if holder is None:
        raise NotSignedIn(f"This {kind} is unknown or has expired. Sign in, or use another token.")
    return Caller(*holder)


def confirm(session: Session, caller: Caller) -> Caller:
    """The caller as of now. A request under way during a reset must leave them no way back in."""
    take_turn(session)
    holder = session.execute(_CALLERS.where(Credential.id == caller.credential_id)).first()
    if holder is None:
        raise NotSignedIn("You have just been signed out. Sign in, or use another token.")
    return Caller(*holder)


def find(session: Session, kind: CredentialKind, secret: str) -> Credential | None:
    query = select(Credential).where(*_MATCHES).with_for_update()
    return session.scalar(query, _lookup(kind, secret))


def sign_out(session: Session, secret: str) -> None:
    session.execute(delete(Credential).where(Credential.digest == _digest(secret)))


def forget_expired(session: Session) -> None:
    session.execute(delete(Credential).where(Credential.expires_at < time.time()))


def _lookup(kind: CredentialKind, secret: str) -> dict[str, object]:
    return {"digest": _digest(secret), "kind": kind, "now": time.time()}


def _digest(secret: str) -> str:
    # The secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
