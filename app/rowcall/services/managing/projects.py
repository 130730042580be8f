"""A project as its members see it."""

from typing import Any

from pydantic import BaseModel, Field

from rowcall.db.models import Round
from rowcall.domain.audit import Outlook
from rowcall.domain.columns import Column, ReadOptions
from rowcall.domain.nouns import Lane, Role, State
from rowcall.domain.project_settings import Find
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.intake import mending
from rowcall.services.labeling import queue
from rowcall.services.labeling.handouts import ABOUT_AS_OF
from rowcall.services.managing import audits, goals, imports, overview
from rowcall.services.managing.audits import IssuedCertificate
from rowcall.services.managing.imports import ImportStatus
from rowcall.services.stores import jobs
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import all_columns, with_guesses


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
    audit_dropped: str | None = Field(description="The change that ended an unfinished audit")
    outlook: Outlook
    text_reading: str | None = Field(description="How the last round read the table's text")
    embedding_progress: float | None = Field(description="The share done, while texts are embedded")
    embedding_failure: str | None = Field(description="Why some text could not be embedded")
    failure: str | None = Field(description="What went wrong in the last job, if it failed")
    last_import: ImportStatus
    round: int
    as_of: int = Field(description=ABOUT_AS_OF)
    role: Role = Field(description="The caller's")
    columns: list[str]
    label_column: str | None
    label_values: dict[str, str | None]
    id_column: str | None
    suggestion_column: str | None = Field(description="Null for an annotator")
    suggestion_confidence_column: str | None
    method: str
    method_settings: dict[str, Any]
    target_accuracy: float | None
    find: Find | None
    stopped: bool = Field(description="An owner has stopped the search, and no row has come since")
    stopped_rows: int = Field(description="So many first rows settle for the recall that is proved")
    rare_class: str | None = Field(description="A class that seems rare, so `find` may suit better")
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
    last_import = imports.status(imports.last(access))
    label_values = project.label_values
    if not access.may(Right.PULL):  # These quote cells, and an annotator sees only the rows given.
        last_import.detail, last_import.counts.changed_ids, label_values = "", [], {}
    hidden = _hidden_columns(access)
    last_round, embedding = session.get(Round, (project.id, project.round)), work[Lane.EMBED]
    classes = Classes(session, project.id)
    derived = {
        "rows": project.row_count,
        "classes": [each.name for each in classes.active],
        "find": goals.current(access, classes),
        "stopped": project.is_stopped,
        "rare_class": goals.suggested(access, classes),
        "state": state,
        "detail": imports.with_cause(access, detail),
        "human_labels": queue.count_human_labels(session, project),
        "up_to_date": progress.is_up_to_date(work),
        "certificate": certificate,
        "withdrawn": withdrawn,
        "audit_dropped": audits.why_dropped(access),
        "failure": progress.failure(work),
        "text_reading": last_round.report.get("text_reading") if last_round else None,
        "embedding_progress": (embedding.progress or 0) if embedding.is_open else None,
        "embedding_failure": None if embedding.is_open else embedding.failure,
        "outlook": overview.outlook_of(last_round, project, classes),
        "last_import": last_import,
        "as_of": project.generation,
        "role": access.membership.role,
        "columns": [name for name in project.column_names if name not in hidden],
        "label_values": label_values,
    }
    if hidden:
        derived |= {"suggestion_column": None, "suggestion_confidence_column": None}
    stored = {
        name: getattr(project, name) for name in ProjectStatus.model_fields if name not in derived
    }
    return ProjectStatus.model_validate(stored | derived)


def columns(access: Access) -> list[Column]:
    hidden = _hidden_columns(access)
    return [each for each in all_columns(access.project) if each.name not in hidden]


def _hidden_columns(access: Access) -> list[str]:
    return [] if access.may(Right.PULL) else with_guesses(access.project)


def retry(access: Access, read: ReadOptions | None = None) -> None:
    """Whoever retries a failed job does not mean a file that was refused some time ago."""
    access.require(Right.MANAGE)
    session, project, last = access.session, access.project, imports.to_retry(access)
    failed = [job for job in jobs.of(session, project.id).values() if job.failure]
    for job in failed:
        jobs.forget_failure(session, job)
        jobs.request(session, project.id, job.lane)
    is_meant = last and (last.is_given_up or not (failed and project.row_count))
    if is_meant and not project.archived:
        mending.read_again(access, read)
