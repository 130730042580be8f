"""The one writer of audits, certificates and their withdrawals."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from rowcall.db.models import Audit, CertificateRecord, Project, Withdrawal
from rowcall.db.parameters import PROJECT
from rowcall.domain.audit import AuditProgress, AuditRequest, Certificate, Proof
from rowcall.domain.nouns import State
from rowcall.domain.rounds import RoundReport

_LATEST_CERTIFICATE = (
    select(CertificateRecord, Withdrawal.reason)
    .outerjoin(Withdrawal)
    .where(CertificateRecord.project_id == PROJECT)
    .order_by(CertificateRecord.id.desc())
    .limit(1)
)


def latest_certificate(
    session: Session, project: Project
) -> tuple[CertificateRecord | None, str | None]:
    """With the reason for its withdrawal, unless it stands."""
    found = session.execute(_LATEST_CERTIFICATE, {"project": project.id}).first()
    return (found[0], found[1]) if found else (None, None)


def progress(session: Session, project: Project) -> AuditProgress:
    query = select(Audit).filter_by(project_id=project.id).order_by(Audit.number.desc())
    audit = session.scalar(query.limit(1))
    if audit is None:
        return AuditProgress(request=project.audit_request)
    last, _ = latest_certificate(session, project)
    return AuditProgress(
        audit.number,
        audit.is_running,
        RoundReport.model_validate(audit.report),
        audit.fewest_draws,
        Proof(last.draws, last.allowance) if last and last.audit == audit.number else None,
        project.audit_request,
    )


def request(project: Project) -> None:
    project.audit_request = AuditRequest.NOW


def save(session: Session, project: Project, before: AuditProgress, after: AuditProgress) -> None:
    """What a round made of `before`."""
    if after.request != before.request:  # Or it would undo a request that came meanwhile.
        project.audit_request = after.request
    if after.number != before.number:
        _end_audit(session, project)
    if after.number and after != before:
        session.merge(
            Audit(
                project_id=project.id,
                number=after.number,
                is_running=after.is_running,
                report=after.report.model_dump(),
                fewest_draws=after.fewest_draws,
            )
        )


def issue(
    session: Session, project: Project, audit: AuditProgress, proved: Certificate, names: list[str]
) -> None:
    """Unless the one that stands says the same."""
    assert audit.proof is not None
    statement = proved.model_dump() | {"class_names": names}
    last, withdrawn = latest_certificate(session, project)
    if not last or withdrawn or (last.statement, last.draws) != (statement, audit.proof.draws):
        withdraw(session, project, "A later certificate replaced it.")
        session.add(
            CertificateRecord(
                project_id=project.id, audit=audit.number, statement=statement, **vars(audit.proof)
            )
        )


def withdraw(session: Session, project: Project, reason: str) -> None:
    """The certificate that stands, if any. The next round decides what comes of its audit."""
    last, withdrawn = latest_certificate(session, project)
    if last and not withdrawn:
        session.add(Withdrawal(certificate_id=last.id, reason=reason))
        project.state, project.detail = State.AUDITING, f"The certificate is withdrawn. {reason}"


def void(session: Session, project: Project, reason: str) -> None:
    """After a change that frozen labels do not survive, nor those of a round under way."""
    withdraw(session, project, reason)
    _end_audit(session, project)
    project.generation += 1


def _end_audit(session: Session, project: Project) -> None:
    running = update(Audit).filter_by(project_id=project.id, is_running=True)
    session.execute(running.values(is_running=False))
