"""Asking for an audit, and its certificate."""

from pydantic import Field

from rowcall.domain.audit import Certificate
from rowcall.domain.errors import Conflict
from rowcall.domain.nouns import Lane, State
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.labeling import team
from rowcall.services.stores import audits, jobs, labels


class IssuedCertificate(Certificate):
    project: str
    issued_at: float
    class_names: list[str] = Field(description="By the `position` in `classes`")


def request(access: Access) -> None:
    """Freeze the model's labels and audit them now."""
    access.require_to_change(Right.MANAGE)
    project = access.project
    if project.state in (State.AUDITING, State.CERTIFIED):
        return
    if not len(labels.given_labels(access.session, project.id, 1, project.row_count)):
        raise Conflict("There are no labels to audit yet. Answer some rows first.")
    audits.request(project)
    progress.mark_changed(access.session, project)


def certificate(access: Access) -> tuple[IssuedCertificate | None, str | None]:
    """The one that stands, or why the last was withdrawn."""
    session, project = access.session, access.project
    last, withdrawn = audits.latest_certificate(session, project)
    # Only once the labels that it speaks of are the ones that users get.
    if last is None or withdrawn or jobs.of(session, project.id)[Lane.SCORE].is_open:
        return None, withdrawn
    stamp = {"project": project.name, "issued_at": last.issued_at}
    found = IssuedCertificate.model_validate((last.statement or {}) | stamp)
    found.limits.append(_disagreement_limit(team.agreement(access)))
    return found, None


def require_certificate(access: Access) -> IssuedCertificate:
    found, withdrawn = certificate(access)
    if found is None:
        raise Conflict(f"The project has no certificate. {withdrawn or access.project.detail}")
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
