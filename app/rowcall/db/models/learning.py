import time
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from rowcall.db.models.base import NEVER_REUSE_IDS, Base, Id, ProjectKey, ProjectRef


class Round(Base):
    __tablename__ = "rounds"

    project_id: Mapped[ProjectKey]
    number: Mapped[int] = mapped_column(primary_key=True)
    human_labels: Mapped[int]
    report: Mapped[dict[str, Any]]
    outlook: Mapped[dict[str, Any]]
    seconds: Mapped[float]
    created_at: Mapped[float] = mapped_column(default=time.time)


class MethodState(Base):
    """One group of the arrays that the last round saved, in NumPy's .npz format."""

    __tablename__ = "method_states"

    project_id: Mapped[ProjectKey]
    name: Mapped[str] = mapped_column(primary_key=True)
    arrays: Mapped[bytes]


class EmbeddingChunk(Base):
    """Sentence embeddings (float16) of distinct texts, by a 64-bit hash of each text."""

    __tablename__ = "embedding_chunks"
    __table_args__ = (Index(None, "project_id"),)

    id: Mapped[Id]
    project_id: Mapped[ProjectRef]
    model: Mapped[str]
    keys: Mapped[bytes]
    vectors: Mapped[bytes]


class PredictionSet(Base):
    """One round's model labels for the whole table."""

    __tablename__ = "prediction_sets"
    __table_args__ = (Index(None, "project_id"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    project_id: Mapped[ProjectRef]
    round: Mapped[int]
    class_ids: Mapped[list[int]]
    """The class of each column of the probabilities."""
    kept_until: Mapped[float] = mapped_column(default=0)
    """Someone is walking through it."""


class PredictionChunk(Base):
    __tablename__ = "prediction_chunks"

    set_id: Mapped[int] = mapped_column(
        ForeignKey("prediction_sets.id", ondelete="CASCADE"), primary_key=True
    )
    first_row: Mapped[int] = mapped_column(primary_key=True)
    last_row: Mapped[int]
    labels: Mapped[bytes]
    probabilities: Mapped[bytes]


class PredictionRequest(Base):
    """Rows that a client waits to have predicted. The web process deletes it when it replies."""

    __tablename__ = "prediction_requests"
    __table_args__ = (Index(None, "project_id"), NEVER_REUSE_IDS)

    id: Mapped[Id]
    project_id: Mapped[ProjectRef]
    cells: Mapped[bytes]
    reply: Mapped[dict[str, Any] | None]
    created_at: Mapped[float] = mapped_column(default=time.time)


class TableMap(Base):
    """Where a sample of rows lies on the Map screen."""

    __tablename__ = "maps"

    project_id: Mapped[ProjectKey]
    round: Mapped[int | None]
    space: Mapped[str] = mapped_column(default="")
    points: Mapped[list[dict[str, Any]]] = mapped_column(default=list)
