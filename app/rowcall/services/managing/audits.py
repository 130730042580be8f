"""Asking for an audit, and its certificate."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from rowcall.db.models import CertificateRecord
from rowcall.domain.audit import Certificate
from rowcall.domain.errors import Conflict
from rowcall.domain.nouns import Lane, State
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.labeling import queue, team
from rowcall.services.stores import audits, jobs, labels


class IssuedCertificate(Certificate):
    id: int
    project: str
    first_row: int
    last_row: int
    issued_at: float
    class_names: list[str] = Field(
        description="By the `position` in `classes`, and by `sought_class`"
    )


class ListedCertificate(BaseModel):
    """With all the fields of a certificate, unless release 0.1.0 withdrew it and kept none."""

    model_config = ConfigDict(extra="allow")

    id: int
    first_row: int
    last_row: int
    issued_at: float
    stands: bool
    withdrawn: str | None = Field(description="Why it no longer holds")
    withdrawn_at: float | None
    accuracy_at_least: float | None = None
    recall_at_least: float | None = None


def request(access: Access) -> None:
    """Freeze the model's labels and audit them now, or go on after a stop."""
    access.require_to_change(Right.MANAGE)
    project = access.project
    # While appended rows are searched, it is their audit that is meant.
    if project.is_stopped or (project.stopped_rows and project.state == State.CERTIFIED):
        project.stopped_rows = 0
        progress.mark_changed(access.session, project)
        return
    if project.state in (State.AUDITING, State.CERTIFIED):
        return
    if not len(labels.given_labels(access.session, project.id, 1, project.row_count)):
        raise Conflict("There are no labels to audit yet. Answer some rows first.")
    audits.request(project)
    progress.mark_changed(access.session, project)


def stop(access: Access) -> None:
    """End the search, and keep a certificate for the recall that is proved."""
    access.require_to_change(Right.MANAGE)
    project = access.project
    if not project.finds:
        raise Conflict(
            "Only the search for a class (`find`) can be stopped. This project labels every row: "
            "pause it, or lower its target."
        )
    if not queue.count_human_labels(access.session, project):
        raise Conflict("Nothing can be certified yet. Answer some rows first.")
    if not project.is_stopped:
        project.stopped_rows = project.row_count
        audits.forget_request(project)
        progress.mark_changed(access.session, project)


def certificate(access: Access, work: progress.Jobs) -> tuple[IssuedCertificate | None, str | None]:
    """That of the whole table, or why rows have lost theirs."""
    session, project = access.session, access.project
    # A failure of some other job takes nothing from a certificate.
    is_shown = project.state == State.CERTIFIED and not work[Lane.SCORE].is_open
    record = audits.table_certificate(session, project) if is_shown else None
    if record is None:
        return None, audits.last_withdrawal(session, project)
    found = IssuedCertificate.model_validate(_fields(access, record))
    found.limits.append(_disagreement_limit(team.agreement(access), project.finds))
    return found, None


def why_dropped(access: Access) -> str | None:
    return audits.last_drop(access.session, access.project)


def certificates(access: Access) -> list[ListedCertificate]:
    """Each batch's, oldest first."""
    return [
        ListedCertificate(
            **_fields(access, record),
            stands=withdrawal is None,
            withdrawn=withdrawal.reason if withdrawal else None,
            withdrawn_at=withdrawal.created_at if withdrawal else None,
        )
        for record, withdrawal in audits.batch_certificates(access.session, access.project)
    ]


def require_certificate(access: Access) -> IssuedCertificate:
    work = jobs.of(access.session, access.project.id)
    (found, withdrawn), (_, detail) = (
        certificate(access, work),
        progress.standing(access.project, work),
    )
    if found is None:
        raise Conflict(f"The project has no certificate for all of its rows. {withdrawn or detail}")
    return found


def _fields(access: Access, record: CertificateRecord) -> dict[str, Any]:
    stamp = {name: getattr(record, name) for name in ("id", "first_row", "last_row", "issued_at")}
    return (record.statement or {}) | stamp | {"project": access.project.name}


def _disagreement_limit(seen: team.Agreement, finds: bool) -> str:
    if seen.share is None:
        loss = "more rows may be truly missing" if finds else "fewer labels may be truly right"
        return (
            "How often the annotators disagree was not measured; overlap does that. Where they "
            f"slip, {loss} than the bound says."
        )
    loss = "put more rows in the class" if finds else "match fewer labels"
    return (
        f"On {seen.shared_rows:,} rows that several people answered, {1 - seen.share:.1%} of the "
        "pairs of answers differed. The bound is for the answers that the audit got, so another "
        f"annotator, or the truth, may {loss}."
    )
