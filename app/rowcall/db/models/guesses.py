"""Labels from elsewhere than people and files: suggestions, an LLM's replies, and rules."""

import time
from typing import Any

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from rowcall.db.models.base import NEVER_REUSE_IDS, Base, Id, ProjectRef
from rowcall.domain.nouns import GuessKind


class GuessSource(Base):
    """It has at most one guess for each row."""

    __tablename__ = "guess_sources"
    __table_args__ = (UniqueConstraint("project_id", "kind", "name"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    project_id: Mapped[ProjectRef]
    kind: Mapped[GuessKind]
    name: Mapped[str | None]
    """A rule has none."""
    version: Mapped[int] = mapped_column(default=0)
    """Rises with each change of its guesses."""
    derived_rows: Mapped[int | None]
    """If its guesses follow from the cells: the rows that have been read so far."""
    read_as: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
    """And how they were read: by which kinds of columns, or as which classes."""
    created_at: Mapped[float] = mapped_column(default=time.time)

    # Of a rule.
    conditions: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
    class_id: Mapped[int | None]
    is_suspended: Mapped[bool] = mapped_column(default=False)
    """It labels no row."""
    excused: Mapped[int] = mapped_column(default=0)
    """The answers against it at the time when an owner resumed it."""
    round: Mapped[int] = mapped_column(default=0)
    """The last one before it came into force."""


class GuessChunk(Base):
    """One source's guesses for a run of rows. See `stores/guesses.py` for the format."""

    __tablename__ = "guess_chunks"

    source_id: Mapped[int] = mapped_column(
        ForeignKey("guess_sources.id", ondelete="CASCADE"), primary_key=True
    )
    number: Mapped[int] = mapped_column(primary_key=True)
    guesses: Mapped[bytes]
