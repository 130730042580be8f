import time
from typing import Any

from sqlalchemy import BigInteger, Index
from sqlalchemy.orm import Mapped, mapped_column

from rowcall.db.models.base import NEVER_REUSE_IDS, Base, Id, ProjectKey, ProjectRef
from rowcall.domain.audit import USUAL_RECALL, AuditRequest
from rowcall.domain.nouns import State


class Project(Base):
    __tablename__ = "projects"
    __table_args__ = (NEVER_REUSE_IDS,)

    id: Mapped[Id]
    name: Mapped[str]
    guidelines: Mapped[str] = mapped_column(default="")
    created_at: Mapped[float] = mapped_column(default=time.time)
    state: Mapped[State] = mapped_column(default=State.IMPORTING)
    detail: Mapped[str] = mapped_column(default="The file is being read.")

    paused: Mapped[bool] = mapped_column(default=False)
    archived: Mapped[bool] = mapped_column(default=False)
    deleted: Mapped[bool] = mapped_column(default=False)
    """It has no members any more, and a worker is removing its data."""

    row_count: Mapped[int] = mapped_column(default=0)
    """Rows past this belong to an import under way, and nothing may read them."""
    column_names: Mapped[list[str]]
    columns: Mapped[list[dict[str, Any]]] = mapped_column(default=list, deferred=True)
    label_column: Mapped[str | None]
    id_column: Mapped[str | None]
    suggestion_column: Mapped[str | None]
    suggestion_confidence_column: Mapped[str | None]
    former_suggestion_columns: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    """They still hold guesses, so they stay hidden until an owner includes them."""
    label_values: Mapped[dict[str, Any]] = mapped_column(default=dict, server_default="{}")
    """The class that a value in a file's label column stands for, or None for no label."""

    method: Mapped[str]
    method_settings: Mapped[dict[str, Any]]
    seed: Mapped[int] = mapped_column(BigInteger)
    target_accuracy: Mapped[float | None]
    sought_class_id: Mapped[int | None]
    """The class whose rows are to be found. `Classes.sought` follows it through merges."""
    target_recall: Mapped[float] = mapped_column(default=USUAL_RECALL, server_default="0.95")
    stopped_rows: Mapped[int] = mapped_column(default=0, server_default="0")
    """An owner has stopped the search in so many first rows."""
    audit: Mapped[bool]
    overlap: Mapped[float]
    second_look: Mapped[bool]
    reask: Mapped[bool]
    show_guess: Mapped[bool]
    set_aside: Mapped[list[int]] = mapped_column(default=list)
    """Users whose answers do not count."""

    round: Mapped[int] = mapped_column(default=0)
    queue_size: Mapped[int] = mapped_column(default=0)
    prediction_set_id: Mapped[int | None]
    rare_class_id: Mapped[int | None]
    """A class that seems rare, by that set's labels."""
    recounted_round: Mapped[int] = mapped_column(default=-1)
    """The last round in which labels changed without an entry in the log."""
    reviewed_labels: Mapped[int] = mapped_column(default=0)
    audit_request: Mapped[AuditRequest] = mapped_column(default=AuditRequest.NONE)
    generation: Mapped[int] = mapped_column(default=0)
    """Rises with each change of the rows or of what labels mean. It voids a job under way."""

    @property
    def finds(self) -> bool:
        return self.sought_class_id is not None

    @property
    def is_stopped(self) -> bool:
        """And no row has come since."""
        return self.stopped_rows == self.row_count > 0


class LabelClass(Base):
    __tablename__ = "classes"
    __table_args__ = (Index(None, "project_id"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    project_id: Mapped[ProjectRef]
    position: Mapped[int]
    name: Mapped[str]
    description: Mapped[str] = mapped_column(default="")
    retired: Mapped[bool] = mapped_column(default=False)
    merged_into: Mapped[int | None]
    former_names: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    """As class keys. Each is kept by the last class that gave it up."""
    edition: Mapped[int] = mapped_column(default=0)
    """Rises with each class that comes into use. Answers of an earlier one could not name it."""


class RowChunk(Base):
    """The cells of some hundred consecutive rows, as one Arrow batch of text."""

    __tablename__ = "row_chunks"

    project_id: Mapped[ProjectKey]
    first_row: Mapped[int] = mapped_column(primary_key=True)
    cells: Mapped[bytes]


class SearchChunk(Base):
    """What a search reads in place of a row chunk."""

    __tablename__ = "search_chunks"

    project_id: Mapped[ProjectKey]
    first_row: Mapped[int] = mapped_column(primary_key=True)
    last_row: Mapped[int]
    words: Mapped[str]
    """The distinct cells in lower case, one on each line."""
    lines: Mapped[bytes]
    """Each cell's line in `words`, column by column, as the smallest integers that fit."""
