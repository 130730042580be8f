import time
from enum import StrEnum
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from rowcall.db.models.base import NEVER_REUSE_IDS, Base, Id, ProjectRef


class Upload(Base):
    """A file on its way from the web process to a worker, which share only the database."""

    __tablename__ = "uploads"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[Id]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    filename: Mapped[str]
    created_at: Mapped[float] = mapped_column(default=time.time)


class UploadChunk(Base):
    __tablename__ = "upload_chunks"

    upload_id: Mapped[int] = mapped_column(
        ForeignKey("uploads.id", ondelete="CASCADE"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    content: Mapped[bytes]


class ImportState(StrEnum):
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"
    UNDONE = "undone"


class Import(Base):
    """The reading of one upload into a project, or of a label column that was chosen later."""

    __tablename__ = "imports"
    __table_args__ = (Index(None, "project_id"), Index(None, "state"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    project_id: Mapped[ProjectRef]
    upload_id: Mapped[int | None] = mapped_column(ForeignKey("uploads.id", ondelete="SET NULL"))
    filename: Mapped[str]
    read_options: Mapped[dict[str, Any]]
    column_kinds: Mapped[dict[str, Any]] = mapped_column(default=dict)
    excluded_columns: Mapped[list[str]] = mapped_column(default=list)
    adds_classes: Mapped[bool] = mapped_column(default=False)
    labels_only: Mapped[dict[str, Any] | None]
    """The `label_column` and `id_column` of a file that brings labels for existing rows."""
    column_change: Mapped[dict[str, Any] | None]
    """The project's `old` and `new` label column, where its own cells stand in for a file."""
    again: Mapped[bool] = mapped_column(default=False)
    """Its rows are added without a search for earlier ones that equal them."""
    state: Mapped[ImportState] = mapped_column(default=ImportState.PENDING)
    attempt: Mapped[int] = mapped_column(default=0)
    """A worker that was taken for dead finds this raised, and stops writing."""
    progress: Mapped[float] = mapped_column(default=0)
    detail: Mapped[str] = mapped_column(default="")
    counts: Mapped[dict[str, Any]] = mapped_column(default=dict)
    is_given_up: Mapped[bool] = mapped_column(default=False)
    """It failed through no fault that was found in the file."""

    # Once it is done.
    round: Mapped[int | None]
    """In which it was done, or undone."""
    first_row: Mapped[int | None]
    """Of those that it added."""
    digest: Mapped[str | None]
    """Of its labels, to know them if they come again."""
    undone_generation: Mapped[int | None]
    """The project's first without it."""

    @property
    def can_retry(self) -> bool:
        return self.state == ImportState.FAILED and bool(self.upload_id or self.column_change)

    @property
    def rows(self) -> range:
        """Those that it added."""
        first = self.first_row or 1
        return range(first, first + self.counts.get("added_rows", 0))
