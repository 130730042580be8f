"""Reads a staged file into a project. All that it brings becomes visible in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice

import pyarrow as pa
from sqlalchemy import ColumnElement, Select, insert, select
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.deletion import delete_gently
from rowcall.db.models import Answer, Import, ImportState, Project, RowChunk, RowLabel, SearchChunk
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput
from rowcall.domain.nouns import Lane, State
from rowcall.domain.project_settings import MAX_LABEL_VALUES
from rowcall.services import progress
from rowcall.services.access import lock_project
from rowcall.services.intake import fitting, label_column, suggestion_column, uploads
from rowcall.services.managing.imports import NOT_IMPORTED
from rowcall.services.results import search
from rowcall.services.stores import (
    audits,
    cells,
    derived,
    guesses,
    imported_labels,
    jobs,
    predictions,
    suggestion_sources,
)
from rowcall.services.stores.classes import Classes, append_classes
from rowcall.services.stores.columns import Special
from rowcall.services.stores.guesses import Guesses
from rowcall.services.stores.imported_labels import Pairs
from rowcall.services.stores.jobs import JobStatus
from rowcall.tables.loading import load_table
from rowcall.worker import column_labels, first_classes, import_reports
from rowcall.worker.import_labels import LabelChanges, find_changes
from rowcall.worker.import_plans import NAMED_ROWS, ImportPlan, plan_import

_READING_SHARE = 0.6
_CHUNKS_A_WRITE = 16
_LABELS_A_WRITE = 2000


class Superseded(Exception):
    """Another worker has taken this import over."""


def import_next(database: Database, job: JobStatus) -> None:
    with database.write() as session:
        project = lock_project(session, job.project_id)
        session.refresh(project, ["columns"])
        if pending := session.scalar(_pending(project.id)):
            pending.attempt += 1
    if pending:
        with suppress(Superseded):
            _Importer(database, project, pending, job).run()
        return
    _remove_leftovers(database, project.id, ~_pending(project.id).exists())
    with database.write() as session:
        jobs.finish(session, job)


def give_up(session: Session, job: JobStatus, cause: str) -> None:
    """Or the file would hold up the project's later imports for good."""
    if pending := session.scalar(_pending(job.project_id)):
        pending.attempt, pending.is_given_up = pending.attempt + 1, True
        _fail(lock_project(session, job.project_id), pending, f"{cause} The file was given up.")
    jobs.finish(session, job)
    if pending:
        jobs.request(session, job.project_id, Lane.IMPORT)  # To remove what it left.


def _pending(project_id: int) -> Select[Import]:
    waiting = select(Import).filter_by(project_id=project_id, state=ImportState.PENDING)
    return waiting.order_by(Import.id).limit(1)


def _fail(project: Project, record: Import, cause: str) -> None:
    record.state, record.detail = ImportState.FAILED, cause
    if not project.row_count:
        project.state, project.detail = State.FAILED, NOT_IMPORTED


def _remove_leftovers(database: Database, project_id: int, is_turn: ColumnElement[bool]) -> None:
    """Of imports that failed, were killed or undone. `is_turn` stops a worker taken for dead."""
    rows = select(Project.row_count).filter_by(id=project_id).scalar_subquery()
    undone = (
        select(Import.id).filter_by(project_id=project_id).where(Import.state != ImportState.DONE)
    )
    for model, leftover, at_a_time in (
        (RowChunk, RowChunk.first_row > rows, _CHUNKS_A_WRITE),
        (SearchChunk, SearchChunk.first_row > rows, _CHUNKS_A_WRITE),
        (RowLabel, RowLabel.row > rows, _LABELS_A_WRITE),
        (Answer, Answer.row > rows, _LABELS_A_WRITE),
    ):
        mine = model.project_id == project_id
        delete_gently(database, model, mine, leftover, is_turn, at_a_time=at_a_time)
    delete_gently(
        database, Answer, Answer.import_id.in_(undone), is_turn, at_a_time=_LABELS_A_WRITE
    )
    predictions.cut(database, project_id, is_turn)


class _Importer:
    def __init__(
        self, database: Database, project: Project, record: Import, job: JobStatus
    ) -> None:
        self.database, self.project, self.record, self.job = database, project, record, job
        self.first_row = project.row_count + 1
        self.notes: list[str] = []
        self.strays: list[str] = []
        """The keys of a newly chosen label column's commonest values that are no class."""

    def run(self) -> None:
        mine = select(Import.id).filter_by(id=self.record.id, attempt=self.record.attempt)
        _remove_leftovers(self.database, self.project.id, mine.exists())
        try:
            plan = plan_import(self.database, self.project, self.record, self._read())
            self._settle_classes(plan)
            labels = self._label_changes(plan, plan.label_column) if plan.label_column else None
        except InvalidInput as error:
            with self._write() as (session, project, record):
                _fail(project, record, str(error))
                self._finish(session)
            return
        self.notes = plan.notes + self.notes
        if plan.counts.added_rows:
            self._store_cells(plan)
        if labels:
            self._stage_labels(labels.news)
        self._commit(plan, labels, self._stage_withdrawals(plan), self._suggestions(plan))

    def _read(self) -> pa.Table:
        def tell(share: float) -> None:
            with self._write() as (_, _, record):
                record.progress = _READING_SHARE * share

        if change := self.record.column_change:
            read = partial(cells.read_whole_column, self.database, self.project)
            return pa.table({name: read(name) for name in (change["old"], change["new"]) if name})
        assert self.record.upload_id is not None
        options = ReadOptions.model_validate(self.record.read_options)
        if not self.record.labels_only:
            options = fitting.for_rows(options, self.project)
        with uploads.opened(self.database, self.record.upload_id) as file:
            table, facts = load_table(file, options, on_progress=tell)
        self.notes += import_reports.on_options(options, facts.options) + facts.notes
        return table

    def _settle_classes(self, plan: ImportPlan) -> None:
        """Stored cells cannot be mended, so what is no class in them is only named."""
        if self.record.column_change:
            return
        name, may_add, new = plan.label_column, plan.adds_classes, []
        if may_add and not name:
            name = self.project.suggestion_column
        unmet: set[int] = set()
        with self.database.read() as session:
            known = Classes(session, self.project.id).ids
            if name and may_add:
                unmet = first_classes.unmet(session, self.record, plan.table[name], known)
        known = known.without(unmet)
        if name and plan.label_column:
            new = label_column.new_classes(plan.table[name], name, known, may_add=may_add)
        elif name:
            new = suggestion_column.new_classes(plan.table[name], name, known)
        label_column.require_two_classes(len(set(known.values())) + len(new))
        if new or unmet:
            with self._write() as (session, _, _):
                first_classes.drop(session, self.project.id, unmet)
                append_classes(session, self.project.id, new)
        if name and may_add:
            with self.database.read() as session:
                classes = Classes(session, self.project.id)
            counts = imported_labels.class_counts(plan.table[name], classes)
            self.notes.insert(0, import_reports.on_classes(counts, new))

    def _label_changes(self, plan: ImportPlan, name: str) -> LabelChanges:
        column = plan.table[name]
        with self.database.read() as session:
            known = Classes(session, self.project.id).ids
            changes = find_changes(session, self.project, self.record, plan.rows, column)
        if self.record.column_change:
            strays = imported_labels.strays(column, known)
            self.notes += column_labels.notes(strays)
            self.strays = known.keys_of(islice(strays, MAX_LABEL_VALUES))
        else:
            self.notes += label_column.notes_on_blanks(column, known)
        counts = plan.counts
        counts.labels, counts.replaced_labels = len(changes.news), len(changes.replaced_rows)
        counts.replaced_rows = changes.replaced_rows[:NAMED_ROWS].tolist()
        counts.outdated_labels = changes.outdated
        return changes

    def _suggestions(self, plan: ImportPlan) -> Guesses | None:
        """For rows that were there already. Those of new rows are read from their stored cells."""
        if self.record.labels_only or not (name := self.project.suggestion_column):
            return None
        with self.database.read() as session:
            classes = Classes(session, self.project.id)
        self.notes += suggestion_column.notes(plan.table[name], classes.ids)
        is_known = (plan.rows > 0) & (plan.rows < self.first_row)
        if not is_known.any():
            return None
        table = plan.table.select(Special.of(self.project).suggesting).filter(is_known)
        found = derived.suggested(self.project, classes, table, plan.rows[is_known])
        if not len(found := found[found["class_id"] > 0]):
            return None
        self.notes.append(f"Suggestions taken for rows that were there already: {len(found):,}.")
        return found

    def _stage_withdrawals(self, plan: ImportPlan) -> list[int]:
        """Of a former label column's labels. Returns their rows."""
        if not (old := (self.record.column_change or {}).get("old")):
            return []
        new = plan.table[plan.label_column] if plan.label_column else None
        with self.database.read() as session:
            pairs = column_labels.withdrawals(session, self.project, plan.table[old], new)
        self._stage_labels(pairs)
        plan.counts.withdrawn_labels = len(pairs)
        rows: list[int] = pairs[:, 0].tolist()
        return rows

    def _store_cells(self, plan: ImportPlan) -> None:
        is_new = plan.rows >= self.first_row
        table = plan.table if is_new.all() else plan.table.filter(is_new)
        row, batches = self.first_row, filter(len, table.to_batches())
        while group := list(islice(batches, _CHUNKS_A_WRITE)):
            chunks, words = [], []
            for batch in group:
                place = {"project_id": self.project.id, "first_row": row}
                row += len(batch)
                chunks.append(place | {"cells": cells.pack(batch)})
                words.append(place | {"last_row": row - 1} | search.index_of(batch))
            with self._write() as (session, _, record):
                session.connection().execute(insert(RowChunk), chunks)
                session.connection().execute(insert(SearchChunk), words)
                stored = (row - self.first_row) / len(table)
                record.progress = _READING_SHARE + (0.95 - _READING_SHARE) * stored

    def _stage_labels(self, pairs: Pairs) -> None:
        """Nobody reads the new rows yet, so theirs can be put in place as they come."""
        for start in range(0, len(pairs), _LABELS_A_WRITE):
            some = pairs[start : start + _LABELS_A_WRITE]
            new = some[some[:, 0] >= self.first_row, 0].tolist()
            with self._write() as (session, project, record):
                imported_labels.stage(session, project, record, some)
                if new:
                    imported_labels.publish(session, record, new[0], new[-1])

    def _commit(
        self,
        plan: ImportPlan,
        labels: LabelChanges | None,
        withdrawn: list[int],
        suggested: Guesses | None,
    ) -> None:
        counts = plan.counts
        with self._write() as (session, project, record):
            imported_labels.publish(session, record, 1, project.row_count)
            record.state, record.progress, record.round = ImportState.DONE, 1, project.round
            record.counts = counts.model_dump()
            record.digest = labels.digest if labels and not record.column_change else None
            record.first_row = self.first_row if counts.added_rows else None
            record.detail = " ".join(import_reports.sentences(counts, record, project) + self.notes)
            if self.strays:
                column_labels.remember_blanks(project, record, self.strays)
            if plan.columns is not None:
                project.column_names = plan.table.column_names
                project.columns = [column.model_dump() for column in plan.columns]
                project.state, project.detail = State.LABELING, "The first rows are being chosen."
            project.row_count += counts.added_rows
            cause = "Imported labels changed some of its rows."
            if labels and counts.labels and project.generation != self.project.generation:
                # Their classes may have changed.
                rows = audits.relabeled(project, sorted(labels.news[:, 0].tolist()))
                progress.recount(session, project, cause, rows)
            elif labels and counts.labels:
                rows = audits.relabeled(project, labels.relabeled_rows)
                progress.void_audit(session, project, cause, rows)
            if withdrawn:
                rows = audits.relabeled(project, withdrawn)
                progress.recount(session, project, "The label column was changed.", rows)
            if suggested is not None and (source := suggestion_sources.of_column(session, project)):
                guesses.write(session, source, suggested)
                progress.mark_changed(session, project)
            if counts.added_rows:
                progress.mark_appended(session, project)
            self._finish(session)

    def _finish(self, session: Session) -> None:
        jobs.finish(session, self.job)
        if session.scalar(_pending(self.project.id)):
            jobs.request(session, self.project.id, Lane.IMPORT)

    @contextmanager
    def _write(self) -> Iterator[tuple[Session, Project, Import]]:
        with self.database.write() as session:
            project = lock_project(session, self.project.id)
            record = session.get(Import, self.record.id)
            if record is None or record.attempt != self.record.attempt:
                raise Superseded
            yield session, project, record
