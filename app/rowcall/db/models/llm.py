"""Asking an LLM. Neither table holds any text that its server sent, since that may echo the key."""

from sqlalchemy import BigInteger
from sqlalchemy.orm import Mapped, mapped_column

from rowcall.db.models.base import STORED_BY_KEY, Base, ProjectKey


class LlmUse(Base):
    """What an owner agreed to, and how far the asking is."""

    __tablename__ = "llm_uses"

    project_id: Mapped[ProjectKey]
    is_on: Mapped[bool]
    address: Mapped[str]
    model: Mapped[str]
    columns: Mapped[list[str]]
    max_rows: Mapped[int]

    asked: Mapped[int] = mapped_column(default=0)
    no_class: Mapped[int] = mapped_column(default=0)
    refused: Mapped[int] = mapped_column(default=0)
    is_idle: Mapped[bool] = mapped_column(default=False)
    """The last job found no row to ask about."""
    generation: Mapped[int | None]
    """The project's, when the replies were last given to its rows."""
    trouble: Mapped[str | None]
    trouble_count: Mapped[int] = mapped_column(default=0)
    """Failed tries since the last reply."""


class LlmReply(Base):
    """For a content and not a row, so it serves copies, and outlasts an undone import."""

    __tablename__ = "llm_replies"
    __table_args__ = (STORED_BY_KEY,)

    project_id: Mapped[ProjectKey]
    model: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    class_id: Mapped[int]
    """0 if it was no class, or a refusal."""
