"""A project as its members see it."""

from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import select

from rowcall.db.models import Import, ImportState, Round
from rowcall.db.parameters import PROJECT
from rowcall.domain.audit import Outlook
from rowcall.domain.nouns import Lane, Role, State
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.labeling import queue
from rowcall.services.managing import audits
from rowcall.services.managing.audits import IssuedCertificate
from rowcall.services.stores import jobs
from rowcall.services.stores.classes import Classes

_IMPORTS = select(Import).where(Import.project_id == PROJECT).order_by(Import.id.desc())
_LAST_IMPORT = _IMPORTS.limit(1)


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
    second_look: bool
    reask: bool
    show_guess: bool
    seed: int
    guidelines: str
    paused: bool
    archived: bool


def status(access: Access) -> ProjectStatus:
    session, project = access.session, access.project
    work = jobs.of(session, project.id)
    state, detail = progress.standing(project, work)
    certificate, withdrawn = audits.certificate(access, work)
    last_import = ImportStatus.model_validate(_last_import(access), from_attributes=True)
    if not access.may(Right.PULL):  # Both quote cells, and an annotator sees only the rows given.
        last_import.detail, last_import.counts.changed_ids = "", []
    last_round = session.get(Round, (project.id, project.round))
    derived = {
        "rows": project.row_count,
        "classes": [each.name for each in Classes(session, project.id).active],
        "state": state,
        "detail": detail,
        "human_labels": queue.count_human_labels(session, project),
        "up_to_date": progress.is_up_to_date(work),
        "certificate": certificate,
        "withdrawn": withdrawn,
        "failure": progress.failure(work),
        "embedding_failure": work[Lane.EMBED].failure if not work[Lane.EMBED].is_open else None,
        "outlook": last_round.outlook if last_round else Outlook(),
        "last_import": last_import,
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
    found = access.session.scalars(_IMPORTS.limit(100), {"project": access.project.id})
    return [ImportStatus.model_validate(each, from_attributes=True) for each in found]


def retry(access: Access) -> None:
    access.require(Right.MANAGE)
    session, project, last = access.session, access.project, _last_import(access)
    for job in jobs.of(session, project.id).values():
        if job.failure:
            jobs.forget_failure(session, job)
            jobs.request(session, project.id, job.lane)
    if last.can_retry and not project.archived:
        last.state, last.detail, last.is_given_up = ImportState.PENDING, "", False
        if not project.row_count:
            project.state, project.detail = State.IMPORTING, "The file is being read."
        jobs.request(session, project.id, Lane.IMPORT)


def _last_import(access: Access) -> Import:
    return access.session.scalars(_LAST_IMPORT, {"project": access.project.id}).one()
