import time
from enum import StrEnum

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from rowcall.db.models.base import NEVER_REUSE_IDS, Base, Id, ProjectKey, UserKey
from rowcall.domain.nouns import Role


class User(Base):
    __tablename__ = "users"

    id: Mapped[Id]
    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str | None]
    """Null until the first password. After a reset, a mark that no password matches."""
    is_admin: Mapped[bool] = mapped_column(default=False)
    active: Mapped[bool] = mapped_column(default=True)


class LoginAttempts(Base):
    """Recent attempts that did not succeed, under one name, from one address, or both."""

    __tablename__ = "login_attempts"

    key: Mapped[str] = mapped_column(primary_key=True)
    count: Mapped[int]
    since: Mapped[float]


class CredentialKind(StrEnum):
    TOKEN = "token"
    SESSION = "session"
    SETUP = "setup"
    INVITATION = "invitation"


class Credential(Base):
    """A secret that was handed out. Only its digest is kept."""

    __tablename__ = "credentials"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[Id]
    digest: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[CredentialKind]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    name: Mapped[str] = mapped_column(default="")
    created_at: Mapped[float] = mapped_column(default=time.time)
    expires_at: Mapped[float | None]


class Membership(Base):
    __tablename__ = "memberships"

    project_id: Mapped[ProjectKey]
    user_id: Mapped[UserKey]
    role: Mapped[Role]
    active_at: Mapped[float] = mapped_column(default=0)
