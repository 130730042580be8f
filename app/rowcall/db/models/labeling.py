import time
from enum import StrEnum

from sqlalchemy import ForeignKey, Index, UniqueConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from rowcall.db.models.base import (
    STORED_BY_KEY,
    Base,
    BigId,
    ProjectKey,
    ProjectRef,
    UserKey,
    UserRef,
)
from rowcall.domain.nouns import AskReason, Source


class AnswerKind(StrEnum):
    IMPORTED = "imported"
    ANSWER = "answer"
    UNDO = "undo"
    RULING = "ruling"
    COMBINED = "combined"
    """What the worker made of conflicting answers. It holds until the row's next answer."""


_IMPORTED = text("import_id IS NOT NULL")


class Answer(Base):
    """An entry of the append-only log. A person's last entry for a row is the one that stands."""

    __tablename__ = "answers"
    __table_args__ = (
        Index(None, "project_id", "row"),
        Index(None, "project_id", "user_id", "id"),
        UniqueConstraint("project_id", "user_id", "key"),
        Index(None, "import_id", "row", sqlite_where=_IMPORTED, postgresql_where=_IMPORTED),
    )

    id: Mapped[BigId]
    project_id: Mapped[ProjectRef]
    row: Mapped[int]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    kind: Mapped[AnswerKind]
    class_id: Mapped[int | None]
    reason: Mapped[AskReason] = mapped_column(default=AskReason.UNASKED)
    key: Mapped[str | None]
    import_id: Mapped[int | None]
    """Such an entry counts only once its import is done."""
    round: Mapped[int]
    edition: Mapped[int] = mapped_column(default=0)
    """Of the classes that there were to choose from. See `LabelClass.edition`."""
    created_at: Mapped[float] = mapped_column(default=time.time)


class SpentKey(Base):
    """The key of an undo or a skip. An answer's key is in the log."""

    __tablename__ = "spent_keys"
    __table_args__ = (STORED_BY_KEY,)

    project_id: Mapped[ProjectKey]
    user_id: Mapped[UserKey]
    key: Mapped[str] = mapped_column(primary_key=True)


class RowLabel(Base):
    """What the log amounts to for one row. Ids give the order in which rows got a label."""

    __tablename__ = "row_labels"
    __table_args__ = (UniqueConstraint("project_id", "row"), Index(None, "project_id", "source"))

    id: Mapped[BigId]
    project_id: Mapped[ProjectRef]
    row: Mapped[int]
    class_id: Mapped[int]
    source: Mapped[Source]
    votes: Mapped[int]
    disputed: Mapped[bool]
    """People disagree, and no owner has ruled."""
    ruled: Mapped[bool]
    standing: Mapped[int]
    """A `Standing`, as of `edition`."""
    edition: Mapped[int]
    """The latest that a person has labeled the row under."""
    imported_class_id: Mapped[int | None]
    """The file's label, also once a person's has taken its place."""


class Doubt(Base):
    """A given label that a model, which had not seen it, finds unlikely."""

    __tablename__ = "doubts"

    project_id: Mapped[ProjectKey]
    row: Mapped[int] = mapped_column(primary_key=True)
    doubted_class_id: Mapped[int]
    suggested_class_id: Mapped[int]
    confidence: Mapped[float]


SKIPPED_RANK = -2
SECOND_OPINION_RANK = -1


class QueueRow(Base):
    __tablename__ = "queue_rows"
    __table_args__ = (Index(None, "project_id", "rank"),)

    project_id: Mapped[ProjectKey]
    row: Mapped[int] = mapped_column(primary_key=True)
    rank: Mapped[int]
    """From 0, in the method's order. The ranks below 0 go first, and outlast the round."""
    reason: Mapped[AskReason]
    not_for: Mapped[int | None]
    """The user who has answered it already."""


class Lease(Base):
    """The primary key is what keeps a row from going to two people."""

    __tablename__ = "leases"

    project_id: Mapped[ProjectKey]
    row: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[UserRef]
    reason: Mapped[AskReason]
    position: Mapped[int]
    expires_at: Mapped[float]


class Handout(Base):
    """The queue gave this row to this user. Unlike the lease, that never ends."""

    __tablename__ = "handouts"
    __table_args__ = (STORED_BY_KEY,)

    project_id: Mapped[ProjectKey]
    user_id: Mapped[UserKey]
    row: Mapped[int] = mapped_column(primary_key=True)
    reason: Mapped[AskReason]
    is_void: Mapped[bool] = mapped_column(default=False)
    """That row has been removed since, and its number may be another's."""


class Skip(Base):
    __tablename__ = "skips"

    project_id: Mapped[ProjectKey]
    row: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[UserKey]
    note: Mapped[str]
    flagged: Mapped[bool]
    final: Mapped[bool] = mapped_column(default=False)
    """Nobody is left to pass the row to."""
    created_at: Mapped[float] = mapped_column(default=time.time)
