from sqlalchemy.orm import Mapped, mapped_column

from rowcall.db.models.base import Base, ProjectKey
from rowcall.domain.nouns import Lane


class Job(Base):
    """One project's work in one lane. It is due while `done` is below `wanted`."""

    __tablename__ = "jobs"

    project_id: Mapped[ProjectKey]
    lane: Mapped[Lane] = mapped_column(primary_key=True)
    wanted: Mapped[int]
    """Rises with each request."""
    done: Mapped[int] = mapped_column(default=0)
    """The last request that a finished run had seen."""
    failure: Mapped[str | None]
    failure_count: Mapped[int] = mapped_column(default=0)
    retry_at: Mapped[float | None] = mapped_column(default=0)
    """When a worker may try again. Null once it has given up."""
    progress: Mapped[float | None]
    """The share of an open job that is done, if the job tells."""


class Worker(Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    host: Mapped[str]
    pid: Mapped[int]
    seen_at: Mapped[float]
