"""Asking for an audit, and its certificate."""

import time

from pydantic import Field

from rowcall.db.models import Project
from rowcall.domain.audit import Certificate, Goal
from rowcall.domain.errors import Conflict
from rowcall.domain.nouns import State
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.labeling import team
from rowcall.services.stores import labels


class IssuedCertificate(Certificate):
    project: str
    issued_at: float
    class_names: list[str] = Field(description="By the `position` in `classes`")


def goal(project: Project) -> Goal:
    return Goal(project.target_accuracy, project.audit, project.audit_requests, project.generation)


def request(access: Access) -> None:
    """Freeze the model's labels and audit them now."""
    access.require_to_change(Right.MANAGE)
    project = access.project
    if project.state in (State.AUDITING, State.CERTIFIED):
        return
    if not len(labels.given_labels(access.session, project.id, 1, project.row_count)):
        raise Conflict("There are no labels to audit yet. Answer some rows first.")
    project.audit_requests += 1
    progress.mark_changed(project)


def certificate(access: Access) -> IssuedCertificate | None:
    """Only once the labels that it speaks of are the ones that users get."""
    project = access.project
    if project.state != State.CERTIFIED or project.scored_round < project.relabeled_round:
        return None
    found = IssuedCertificate.model_validate(
        {"project": project.name} | (project.certificate or {})
    )
    found.limits.append(_disagreement_limit(team.agreement(access)))
    return found


def require_certificate(access: Access) -> IssuedCertificate:
    found = certificate(access)
    if found is None:
        project = access.project
        raise Conflict(f"The project has no certificate. {project.withdrawn or project.detail}")
    return found


def _disagreement_limit(seen: team.Agreement) -> str:
    if seen.share is None:
        return (
            "How often the annotators disagree was not measured; overlap does that. Where they "
            "slip, fewer labels may be truly right than the bound says."
        )
    return (
        f"On {seen.shared_rows:,} rows that several people answered, {1 - seen.share:.1%} of the "
        "pairs of answers differed. The bound is for the answers that the audit got, so another "
        "annotator, or the truth, may match fewer labels."
    )


def issue(project: Project, proved: Certificate | None, class_names: list[str]) -> None:
    if proved is None:
        project.certificate = None
    else:
        issued_at = (project.certificate or {}).get("issued_at", time.time())
        stamp = {"issued_at": issued_at, "class_names": class_names}
        project.certificate, project.withdrawn = proved.model_dump() | stamp, None
