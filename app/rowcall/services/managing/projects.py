"""A project as its members see it."""

from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import select

from rowcall.db.models import Import, ImportState, Round
from rowcall.domain.audit import Outlook
from rowcall.domain.nouns import Role, State
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.labeling import queue
from rowcall.services.managing import audits
from rowcall.services.managing.audits import IssuedCertificate
from rowcall.services.stores.classes import Classes


class ImportCounts(BaseModel):
    added_rows: int = 0
    known_rows: int = Field(0, description="Sent before with the same id and cells, so not added")
    changed_rows: int = Field(
        0, description="Sent before with other cells, which stay as they were"
    )
    changed_ids: list[str] = Field(default=[], description="Of the first 1,000 changed rows")
    labels: int = 0


class ImportStatus(BaseModel):
    id: int
    filename: str
    state: ImportState
    progress: float
    detail: str
    counts: ImportCounts


class ProjectStatus(BaseModel):
    id: int
    name: str
    rows: int
    classes: list[str]
    state: State
    detail: str = Field(description="Why it is in that state")
    human_labels: int = Field(description="Rows that have an answer")
    up_to_date: bool = Field(description="The queue and all labels reflect every stored answer")
    certificate: IssuedCertificate | None
    withdrawn: str | None = Field(description="Why the last certificate no longer holds")
    outlook: Outlook
    embedding_failure: str | None = Field(description="Why text is read without embeddings")
    failure: str | None = Field(description="What went wrong in the last job, if it failed")
    last_import: ImportStatus
    round: int
    role: Role = Field(description="The caller's")
    columns: list[str]
    label_column: str | None
    id_column: str | None
    method: str
    method_settings: dict[str, Any]
    target_accuracy: float | None
    audit: bool
    overlap: float
    reask: bool
    show_guess: bool
    seed: int
    guidelines: str
    paused: bool
    archived: bool


def status(access: Access) -> ProjectStatus:
    session, project = access.session, access.project
    state, detail = progress.standing(project)
    last_import = session.scalars(
        select(Import).filter_by(project_id=project.id).order_by(Import.id.desc()).limit(1)
    ).one()
    last_round = session.get(Round, (project.id, project.round))
    derived = {
        "rows": project.row_count,
        "classes": [each.name for each in Classes(session, project.id).active],
        "state": state,
        "detail": detail,
        "human_labels": queue.count_human_labels(session, project),
        # Imports run in order, so none is pending if the last is not.
        "up_to_date": project.scored_revision == project.revision
        and project.scored_round >= project.relabeled_round
        and project.reviews_done == project.review_requests
        and not project.awaits_embeddings
        and last_import.state != ImportState.PENDING,
        "certificate": audits.certificate(access),
        "outlook": last_round.outlook if last_round else Outlook(),
        "last_import": ImportStatus.model_validate(last_import, from_attributes=True),
        "role": access.membership.role,
        "columns": project.column_names,
    }
    stored = {
        name: getattr(project, name) for name in ProjectStatus.model_fields if name not in derived
    }
    return ProjectStatus.model_validate(stored | derived)


def imports(access: Access) -> list[ImportStatus]:
    """Newest first."""
    access.require(Right.MANAGE)
    query = select(Import).filter_by(project_id=access.project.id).order_by(Import.id.desc())
    found = access.session.scalars(query.limit(100))
    return [ImportStatus.model_validate(each, from_attributes=True) for each in found]


def retry(access: Access) -> None:
    access.require(Right.MANAGE)
    progress.clear_failure(access.project)
