"""The one writer of audits, certificates and their withdrawals."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import Session, aliased, undefer

from rowcall.db.models import Audit, CertificateRecord, Project, Withdrawal
from rowcall.db.parameters import PROJECT
from rowcall.domain.audit import AuditProgress, AuditRequest, Certificate, Proof
from rowcall.domain.nouns import State
from rowcall.domain.rounds import RoundReport

_REPLACED = "A later certificate replaced it."

_ISSUED = select(CertificateRecord).where(CertificateRecord.project_id == PROJECT)
_STANDING = _ISSUED.where(~exists().where(Withdrawal.certificate_id == CertificateRecord.id))
_OF_THE_TABLE = _STANDING.filter_by(first_row=1, last_row=bindparam("rows"))
_later = aliased(CertificateRecord)
_LAST_WITHDRAWAL = (
    select(Withdrawal.reason)
    .join(CertificateRecord)
    .where(CertificateRecord.project_id == PROJECT, CertificateRecord.audit.is_not(None))
    .where(
        ~exists().where(
            _later.project_id == PROJECT,
            _later.id > CertificateRecord.id,
            _later.audit.is_not(None),
            _later.first_row <= CertificateRecord.first_row,
            _later.last_row >= CertificateRecord.last_row,
        )
    )
    .order_by(Withdrawal.created_at.desc())
    .limit(1)
)
_LAST_DROP = (
    select(Audit.dropped)
    .where(Audit.project_id == PROJECT, Audit.dropped.is_not(None))
    .where(
        Audit.first_row <= bindparam("rows"),
        ~exists().where(
            _later.project_id == PROJECT,
            _later.audit >= Audit.number,
            Audit.first_row.between(_later.first_row, _later.last_row),
        ),
    )
    .order_by(Audit.number.desc())
    .limit(1)
)


def table_certificate(session: Session, project: Project) -> CertificateRecord | None:
    """The one that stands and covers every row."""
    return session.scalar(_OF_THE_TABLE, {"project": project.id, "rows": project.row_count})


def last_withdrawal(session: Session, project: Project) -> str | None:
    """Why rows that had a certificate have none now."""
    return session.scalar(_LAST_WITHDRAWAL, {"project": project.id})


def last_drop(session: Session, project: Project) -> str | None:
    """Why an unfinished audit was ended, until its rows get a certificate."""
    return session.scalar(_LAST_DROP, {"project": project.id, "rows": project.row_count})


def batch_certificates(
    session: Session, project: Project
) -> list[tuple[CertificateRecord, Withdrawal | None]]:
    """All that were issued, oldest first."""
    query = _ISSUED.add_columns(Withdrawal).outerjoin(Withdrawal).order_by(CertificateRecord.id)
    query = query.where(CertificateRecord.audit.is_not(None)).options(undefer("*"))
    return [(each[0], each[1]) for each in session.execute(query, {"project": project.id})]


def progress(session: Session, project: Project) -> tuple[AuditProgress, ...]:
    issued = select(CertificateRecord.audit, CertificateRecord.draws, CertificateRecord.allowance)
    issued = issued.filter_by(project_id=project.id).order_by(CertificateRecord.id)
    proofs = {audit: Proof(draws, allowance) for audit, draws, allowance in session.execute(issued)}
    return tuple(
        AuditProgress(
            each.number,
            range(each.first_row - 1, each.last_row),
            each.attempt,
            each.is_running,
            each.is_spent,
            RoundReport.model_validate(each.report),
            each.fewest_draws,
            proofs.get(each.number),
        )
        for each in session.scalars(
            select(Audit).filter_by(project_id=project.id).order_by(Audit.number)
        )
    )


def request(project: Project) -> None:
    project.audit_request = AuditRequest.NOW


def forget_request(project: Project) -> None:
    project.audit_request = AuditRequest.NONE


def save(
    session: Session,
    project: Project,
    before: Sequence[AuditProgress],
    after: Sequence[AuditProgress],
) -> None:
    """What a round made of `before`."""
    stored = {each.number: each for each in before}
    for audit in after:
        if audit != stored.get(audit.number):
            record = session.merge(
                Audit(
                    project_id=project.id,
                    number=audit.number,
                    first_row=audit.rows.start + 1,
                    last_row=audit.rows.stop,
                    attempt=audit.attempt,
                    is_running=audit.is_running,
                    is_spent=audit.is_spent,
                    report=audit.report.model_dump(),
                    fewest_draws=audit.fewest_draws,
                )
            )
            if audit.number not in stored:
                record.round = project.round


def unissued(
    session: Session,
    project: Project,
    proved: Sequence[tuple[AuditProgress, Certificate]],
    whole: Certificate | None,
    class_names: list[str],
) -> list[CertificateRecord]:
    """Records of what a round has proved, except where one that stands has the same figures."""

    def record(certificate: Certificate, rows: range, **facts: object) -> CertificateRecord:
        statement = certificate.model_dump() | {"class_names": class_names}
        place = {"project_id": project.id, "first_row": rows.start + 1, "last_row": rows.stop}
        return CertificateRecord(**place, statement=statement, **facts)

    def is_news(new: CertificateRecord) -> bool:
        old = standing.get((new.audit, new.last_row))
        return not old or (_figures(old.statement), old.draws) != (
            _figures(new.statement),
            new.draws,
        )

    found = session.scalars(_STANDING.options(undefer("*")), {"project": project.id})
    standing = {(each.audit, each.last_row): each for each in found}
    batches = (record(c, a.rows, audit=a.number, **vars(a.proof)) for a, c in proved)
    news = list(filter(is_news, batches))
    if whole and len(proved) > 1:
        joint = record(whole, range(whole.rows), audit=None, draws=[], allowance=0)
        news += [joint] if news or is_news(joint) else []
    return news


def issue(session: Session, project: Project, records: Sequence[CertificateRecord]) -> None:
    for new in records:
        for old in _standing(session, project):
            if old.audit is None or (new.audit and old.first_row == new.first_row):
                session.add(Withdrawal(certificate_id=old.id, reason=_REPLACED))
        session.add(new)


def withdraw(
    session: Session, project: Project, reason: str, rows: Sequence[int] | None = None
) -> None:
    """The certificates that cover any of these ascending rows, or all. Their audits go on."""
    for each in _standing(session, project):
        if _covers(each, rows):
            session.add(Withdrawal(certificate_id=each.id, reason=reason))
            project.state = State.AUDITING
            project.detail = f"The certificate is withdrawn. {reason}"


def void(
    session: Session, project: Project, reason: str, rows: Sequence[int] | None = None
) -> None:
    """After a change to these rows, or all, that their frozen labels do not survive."""
    withdraw(session, project, reason, rows)
    for each in running(session, project):
        if _covers(each, rows):
            each.is_running, each.dropped = False, reason
    project.generation += 1  # Nor does a round that is under way.


def drop_unfinished(session: Session, project: Project) -> None:
    """After a change of the model. A certificate is true of its labels, whatever made them."""
    kept = certified(session, project)
    for each in of_accuracy(session, project):
        each.is_running = each.number in kept
    project.generation += 1


def running(session: Session, project: Project) -> Sequence[Audit]:
    """Those whose labels are frozen. One that has earned a certificate goes on."""
    return session.scalars(select(Audit).filter_by(project_id=project.id, is_running=True)).all()


def of_accuracy(session: Session, project: Project) -> Sequence[Audit]:
    """The running audits that rest on labels besides people's. A proof of recall does not."""
    return [] if project.finds else running(session, project)


def relabeled(project: Project, rows: Sequence[int]) -> Sequence[int]:
    """Of rows whose file label has changed, those that end an audit. See `of_accuracy`."""
    return [] if project.finds else rows


def certified(session: Session, project: Project) -> set[int | None]:
    """The numbers of the audits whose certificates stand."""
    return {each.audit for each in _standing(session, project)}


def _standing(session: Session, project: Project) -> Sequence[CertificateRecord]:
    return session.scalars(_STANDING, {"project": project.id}).all()


def _covers(batch: Audit | CertificateRecord, rows: Sequence[int] | None) -> bool:
    return rows is None or bisect_left(rows, batch.first_row) < bisect_left(
        rows, batch.last_row + 1
    )


def _figures(statement: Mapping[str, Any] | None) -> object:
    """Without the wording, which a release may change."""
    said = statement or {}
    return Certificate.model_validate(said).model_dump(exclude={"method", "limits"}), said[
        "class_names"
    ]
