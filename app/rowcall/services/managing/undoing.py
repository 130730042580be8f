"""Undoing a project's latest import.

Its rows and labels are out of reach once the transaction ends. A worker then deletes them, before
it reads another file.
"""

from itertools import islice
from typing import NamedTuple

from sqlalchemy import delete, exists, func, or_, select, update
from sqlalchemy.orm import Session, aliased

from rowcall.db.models import (
    Answer,
    AnswerKind,
    Audit,
    CertificateRecord,
    Doubt,
    Handout,
    Import,
    ImportState,
    Lease,
    Project,
    QueueRow,
    Round,
    RowLabel,
    Skip,
    TableMap,
)
from rowcall.domain.errors import Conflict, InvalidInput, NotFound, listed
from rowcall.domain.nouns import AskReason, Lane, Source, State
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.managing import imports, special_columns
from rowcall.services.results import predicting
from rowcall.services.stores import audits, guesses, jobs
from rowcall.services.stores.answer_log import Log
from rowcall.services.stores.columns import all_columns

_ROWS_A_READ = 500
_CAUSE = "An import was undone."


class Latest(NamedTuple):
    """The latest import that changed anything."""

    id: int
    refusal: str | None
    """Why it cannot be undone."""


def latest(access: Access) -> Latest | None:
    record = _latest_change(access) if access.may(Right.MANAGE) else None
    return Latest(record.id, _refusal(access, record)) if record else None


def undo(access: Access, import_id: int) -> None:
    access.require_to_change(Right.MANAGE)
    session, project = access.session, access.project
    record = session.get(Import, import_id)
    if record is None or record.project_id != project.id:
        raise NotFound(f"This project has no import {import_id}. `GET /imports` lists them.")
    if record.state == ImportState.UNDONE:
        return  # The reply to an earlier request may have been lost.
    if refusal := _why_not_latest(access, record) or _refusal(access, record):
        raise Conflict(refusal)
    record.detail = f"It was undone. Its report was: {record.detail}"
    record.state, record.round = ImportState.UNDONE, project.round
    if record.column_change:
        special_columns.take_back(access, record.column_change)
    if record.rows:
        _remove_rows(session, project, record)
    relabeled = select(Answer.id).filter_by(import_id=record.id)
    if session.scalar(relabeled.where(Answer.row <= project.row_count).limit(1)):
        rows = audits.relabeled(project, _audited_rows(session, project, record))
        progress.recount(session, project, _CAUSE, rows)
    progress.mark_relabeled(session, project)
    record.undone_generation = project.generation
    jobs.request(session, project.id, Lane.IMPORT)


def _latest_change(access: Access) -> Import | None:
    has_changed = or_(
        Import.first_row.is_not(None),
        Import.column_change.is_not(None),
        Import.counts["labels"].as_integer() > 0,
    )
    done = imports.NEWEST_FIRST.filter_by(state=ImportState.DONE).where(has_changed)
    return access.session.scalar(done.limit(1), {"project": access.project.id})


def _why_not_latest(access: Access, record: Import) -> str | None:
    last = _latest_change(access)
    if record.state == ImportState.PENDING:
        return "This import is still being read. Undo it once it is done."
    if last is None or last.id < record.id or record.state == ImportState.FAILED:
        return "This import changed nothing, so there is nothing to undo."
    if last.id != record.id:
        return f"First undo the later import {last.id}, {listed([last.filename])}."
    return None


def _refusal(access: Access, record: Import) -> str | None:
    session, project, counts = access.session, access.project, imports.status(record).counts
    if imports.pending(access):
        return "Another import is being read. Nothing can be undone until it is done."
    if row := _first_answered(session, project, record):
        return f"It cannot be undone, since its row {row:,} has been answered."
    certified = select(CertificateRecord.id).filter_by(project_id=project.id)
    if record.rows and session.scalar(
        certified.where(CertificateRecord.last_row >= record.rows.start).limit(1)
    ):
        return "It cannot be undone, since a certificate has been issued for its rows."
    is_traced = session.scalar(select(Answer.id).filter_by(import_id=record.id).limit(1))
    if counts.labels and (record.labels_only or counts.known_rows) and not is_traced:
        return "It cannot be undone, since release 0.1.0 did not note which labels it brought."
    if record.column_change:
        try:
            restored = special_columns.before_change(project, record.column_change)
            special_columns.require_apart(project, restored)
        except InvalidInput as error:
            return f"It cannot be undone with today's columns. {error}"
    return None


def _first_answered(session: Session, project: Project, record: Import) -> int | None:
    """Of the rows that it added, or labeled before the answer. One that is set aside counts too."""
    labeled = select(RowLabel.row).filter_by(project_id=project.id, source=Source.HUMAN)
    if record.rows and (
        row := session.scalar(labeled.where(RowLabel.row + 0 >= record.rows.start).limit(1))
    ):
        return row  # The usual case, without the log. The sum keeps SQLite off the index of rows.
    own = aliased(Answer)
    is_its_row = or_(
        Answer.row >= (record.first_row or project.row_count + 1),
        exists().where(own.import_id == record.id, own.row == Answer.row, own.id < Answer.id),
    )
    entries = session.connection().execute(
        select(Answer.row, Answer.kind, Answer.class_id)
        .where(Answer.project_id == project.id, Answer.user_id > 0, is_its_row)
        .order_by(Answer.id)
    )
    rulings: dict[int, int | None] = {}
    answered = set()
    for row, kind, class_id in entries:
        if kind == AnswerKind.RULING:
            rulings[row] = class_id
        else:
            answered.add(row)
    rows = iter(sorted(answered | rulings.keys()))
    while some := list(islice(rows, _ROWS_A_READ)):
        log = Log(session, project, some)
        if row := next((each for each in some if rulings.get(each) or log.of[each].answerers), 0):
            return int(row)
    return None


def _audited_rows(session: Session, project: Project, record: Import) -> list[int]:
    """One of the rows that it labeled in each batch, which is enough to end that batch's audit."""
    first = select(func.min(Answer.row)).where(
        Answer.import_id == record.id, Answer.row.between(Audit.first_row, Audit.last_row)
    )
    found = session.scalars(select(first.scalar_subquery()).where(Audit.project_id == project.id))
    return sorted(filter(None, found))


def _remove_rows(session: Session, project: Project, record: Import) -> None:
    first = record.rows.start
    audits.void(session, project, _CAUSE, record.rows)
    project.row_count, project.reviewed_labels = first - 1, 0
    project.stopped_rows = min(project.stopped_rows, project.row_count)
    guesses.cut(session, project)
    for model in (QueueRow, Lease, Skip, Doubt):
        session.execute(delete(model).filter_by(project_id=project.id).where(model.row >= first))
    withdrawn = delete(Answer).filter_by(project_id=project.id).where(Answer.user_id > 0)
    session.execute(withdrawn.where(Answer.row >= first))
    given = update(Handout).filter_by(project_id=project.id).where(Handout.row >= first)
    session.execute(given.values(is_void=True, reason=AskReason.UNASKED))
    session.execute(delete(TableMap).filter_by(project_id=project.id))
    project.state, project.detail = State.LABELING, f"{_CAUSE} The model is learning again."
    if not project.row_count:
        _await_a_file(session, project)


def _await_a_file(session: Session, project: Project) -> None:
    left_out = [each.name for each in all_columns(project) if not each.included]
    imports.first(session, project.id).excluded_columns = left_out
    failed = update(Import).filter_by(project_id=project.id, state=ImportState.FAILED)
    session.execute(failed.values(upload_id=None, column_change=None))  # They were for these rows.
    project.columns, project.prediction_set_id, project.rare_class_id = [], None, None
    audits.forget_request(project)
    project.state = State.FAILED
    project.detail = "The first import was undone, so the project waits for another file."
    session.execute(delete(Round).filter_by(project_id=project.id))
    predicting.refuse_waiting(session, project.id, project.detail)
