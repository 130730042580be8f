"""A project's imports, and the rows that each added."""

from pydantic import BaseModel, Field, computed_field
from sqlalchemy import select

from rowcall.db.models import Import, ImportState
from rowcall.db.parameters import PROJECT
from rowcall.domain.errors import Conflict, InvalidInput
from rowcall.services.access import Access, Right

PAGE = 100
NEWEST_FIRST = select(Import).where(Import.project_id == PROJECT).order_by(Import.id.desc())


class ImportCounts(BaseModel):
    added_rows: int = 0
    known_rows: int = Field(0, description="Sent before with the same id and cells, so not added")
    changed_rows: int = Field(
        0, description="Sent before with other cells, which stay as they were"
    )
    changed_ids: list[str] = Field(default=[], description="Of the first 1,000 changed rows")
    labels: int = Field(0, description="New or replaced")
    replaced_labels: int = Field(0, description="Of those, in place of an earlier import's")
    replaced_rows: list[int] = Field(default=[], description="Of the first 1,000 replaced labels")
    outdated_labels: int = Field(0, description="Sent before and replaced since, so left out")


class ImportStatus(BaseModel):
    id: int
    filename: str
    state: ImportState
    progress: float
    detail: str
    counts: ImportCounts
    can_retry: bool = Field(description="The worker gave it up, and its file is still kept")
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
    query = NEWEST_FIRST.where(Import.first_row.is_not(None)).limit(PAGE)
    return [status(each) for each in access.session.scalars(query, {"project": access.project.id})]


def rows_of(access: Access, import_id: int) -> range:
    found = access.session.get(Import, import_id)
    if found is None or found.project_id != access.project.id:
        raise InvalidInput(f"This project has no import {import_id}. `GET /imports` lists them.")
    if found.state == ImportState.PENDING:
        raise Conflict(f"Import {import_id} is still being read. Try again once it is done.")
    if found.state == ImportState.FAILED:
        raise Conflict(f"Import {import_id} failed, so it added no rows. {found.detail}")
    first = found.first_row or 1
    return range(first, first + status(found).counts.added_rows)


def status(record: Import) -> ImportStatus:
    return ImportStatus.model_validate(record, from_attributes=True)
