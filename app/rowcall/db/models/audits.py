"""Only `stores/audits.py` writes these."""

import time
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from rowcall.db.models.base import NEVER_REUSE_IDS, Base, Id, ProjectKey, ProjectRef


class Audit(Base):
    """See `domain.audit.AuditProgress`. Its frozen labels are among the method's saved arrays."""

    __tablename__ = "audits"

    project_id: Mapped[ProjectKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    first_row: Mapped[int]
    last_row: Mapped[int]
    attempt: Mapped[int]
    is_running: Mapped[bool]
    is_spent: Mapped[bool]
    report: Mapped[dict[str, Any]]
    fewest_draws: Mapped[int]
    round: Mapped[int] = mapped_column(server_default="0")
    """The one that froze its labels."""
    dropped: Mapped[str | None]
    """The change that ended it, if one did."""


class CertificateRecord(Base):
    """Never edited. It stands until it has a withdrawal."""

    __tablename__ = "certificates"
    __table_args__ = (Index(None, "project_id"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    project_id: Mapped[ProjectRef]
    audit: Mapped[int | None]
    """None for the joint statement of several batches."""
    first_row: Mapped[int]
    last_row: Mapped[int]
    statement: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    """With its class names. Format 0001 kept none for a withdrawn certificate."""
    draws: Mapped[list[int]] = mapped_column(deferred=True)
    allowance: Mapped[int]
    issued_at: Mapped[float] = mapped_column(default=time.time)


class Withdrawal(Base):
    __tablename__ = "withdrawals"

    certificate_id: Mapped[int] = mapped_column(
        ForeignKey("certificates.id", ondelete="CASCADE"), primary_key=True
    )
    reason: Mapped[str]
    created_at: Mapped[float] = mapped_column(default=time.time)
