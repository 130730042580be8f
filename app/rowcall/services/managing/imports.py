"""A project's imports, and the rows that each added."""

from collections.abc import Sequence
from enum import StrEnum

from pydantic import BaseModel, Field, computed_field
from sqlalchemy import select
from sqlalchemy.orm import Session

from rowcall.db.models import Import, ImportState
from rowcall.db.parameters import PROJECT
from rowcall.domain.errors import Conflict, InvalidInput
from rowcall.services.access import Access, Right

PAGE = 100
NOT_IMPORTED = "The file could not be imported."
"""The cause may quote a cell, so it stays with the import, where annotators do not see it."""
NEWEST_FIRST = select(Import).where(Import.project_id == PROJECT).order_by(Import.id.desc())
WITH_ROWS = NEWEST_FIRST.filter_by(state=ImportState.DONE).where(Import.first_row.is_not(None))
_LAST = NEWEST_FIRST.limit(1)


class ImportKind(StrEnum):
    ROWS = "rows"
    LABELS = "labels"
    LABEL_COLUMN = "label_column"


class ImportCounts(BaseModel):
    added_rows: int = 0
    known_rows: int = Field(0, description="Sent before, so not added")
    equal_rows: int = Field(
        0, description="Added, though they equal earlier rows. Without ids only"
    )
    changed_rows: int = Field(
        0, description="Sent before with other cells, which stay as they were"
    )
    changed_ids: list[str] = Field(default=[], description="Of the first 1,000 changed rows")
    labels: int = Field(0, description="New or replaced")
    replaced_labels: int = Field(0, description="Of those, in place of an earlier import's")
    replaced_rows: list[int] = Field(default=[], description="Of the first 1,000 replaced labels")
    outdated_labels: int = Field(0, description="Sent before and replaced since, so left out")
    withdrawn_labels: int = Field(0, description="Those of a former label column")


class ImportStatus(BaseModel):
    id: int
    kind: ImportKind
    filename: str
    state: ImportState
    progress: float
    detail: str
    counts: ImportCounts
    can_retry: bool = Field(description="It failed, and its file is still kept")
    first_row: int | None = Field(description="Of the rows that it added. Null if there are none")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def last_row(self) -> int | None:
        return self.first_row and self.first_row + self.counts.added_rows - 1


def latest(access: Access, offset: int = 0, limit: int = PAGE) -> list[ImportStatus]:
    """Newest first."""
    access.require(Right.PULL)
    query = NEWEST_FIRST.offset(offset).limit(limit)
    return [status(each) for each in access.session.scalars(query, {"project": access.project.id})]


def with_rows(access: Access) -> list[ImportStatus]:
    """The latest that added rows, to choose from."""
    access.require(Right.PULL)
    query = WITH_ROWS.limit(PAGE)
    return [status(each) for each in access.session.scalars(query, {"project": access.project.id})]


def last(access: Access) -> Import:
    return access.session.scalars(_LAST, {"project": access.project.id}).one()


def with_cause(access: Access, detail: str) -> str:
    """A project's `detail`, with why its file was not imported for those who may read cells."""
    is_told = detail == NOT_IMPORTED and access.may(Right.PULL)
    return last(access).detail if is_told else detail


def last_file(access: Access) -> Import:
    query = _LAST.where(Import.column_change.is_(None))
    return access.session.scalars(query, {"project": access.project.id}).one()


def to_retry(access: Access) -> Import | None:
    """The last one, if it failed. A change of the label column may be the mend of a file."""
    return next((each for each in (last(access), last_file(access)) if each.can_retry), None)


def first(session: Session, project_id: int) -> Import:
    """It holds the owner's choices for the first file, also for one that takes its place."""
    oldest = select(Import).filter_by(project_id=project_id).order_by(Import.id).limit(1)
    return session.scalars(oldest).one()


def pending(access: Access) -> Sequence[Import]:
    query = NEWEST_FIRST.filter_by(state=ImportState.PENDING)
    return access.session.scalars(query, {"project": access.project.id}).all()


def rows_of(access: Access, import_id: int) -> range:
    found = access.session.get(Import, import_id)
    if found is None or found.project_id != access.project.id:
        raise InvalidInput(f"This project has no import {import_id}. `GET /imports` lists them.")
    if found.state == ImportState.PENDING:
        raise Conflict(f"Import {import_id} is still being read. Try again once it is done.")
    if found.state == ImportState.FAILED:
        raise Conflict(f"Import {import_id} failed, so it added no rows. {found.detail}")
    if found.state == ImportState.UNDONE:
        raise Conflict(f"Import {import_id} was undone, so its rows are gone.")
    return found.rows


def status(record: Import) -> ImportStatus:
    stored = {name: getattr(record, name) for name in ImportStatus.model_fields.keys() - {"kind"}}
    kind = ImportKind.LABELS if record.labels_only else ImportKind.ROWS
    return ImportStatus(**stored, kind=ImportKind.LABEL_COLUMN if record.column_change else kind)
