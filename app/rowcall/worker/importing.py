"""Reads a staged file into a project. Its rows become visible at the end, all at once."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import pyarrow as pa
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.deletion import delete_gently
from rowcall.db.models import (
    Answer,
    AnswerKind,
    Import,
    ImportState,
    Project,
    RowChunk,
    RowLabel,
    SearchChunk,
)
from rowcall.domain.classes import class_key
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, listed
from rowcall.domain.nouns import State
from rowcall.services import progress
from rowcall.services.access import lock_project
from rowcall.services.intake import label_column, uploads
from rowcall.services.managing.projects import ImportCounts
from rowcall.services.results import search
from rowcall.services.stores import cells
from rowcall.services.stores.answer_log import Entry, Log
from rowcall.services.stores.classes import Classes, append_classes
from rowcall.tables.loading import load_table
from rowcall.worker.import_plans import ImportPlan, plan_import

_READING_SHARE = 0.6
_CHUNKS_A_WRITE = 16
_LABELS_A_WRITE = 1000


class Superseded(Exception):
    """Another worker has taken this import over, or the project is gone."""


def import_next(database: Database, project_id: int) -> None:
    with database.write() as session:
        project = lock_project(session, project_id)
        session.refresh(project, ["columns"])
        pending = select(Import).filter_by(project_id=project_id, state=ImportState.PENDING)
        job = session.scalars(pending.order_by(Import.id)).first()
        if job is None:
            return
        job.attempt += 1
    with suppress(Superseded):
        _Importer(database, project, job).run()


class _Importer:
    def __init__(self, database: Database, project: Project, job: Import) -> None:
        self.database, self.project, self.job = database, project, job
        self.first_row = project.row_count + 1
        self.notes: list[str] = []

    def run(self) -> None:
        self._remove_leftovers()
        try:
            if self.job.attempt >= progress.MAX_FAILURES:  # Or it would block the project for good.
                raise InvalidInput(f"{self.project.failure} The file was given up.")
            self._import()
        except InvalidInput as error:
            self._remove_leftovers()
            with self._write() as (_, project, job):
                job.state, job.detail = ImportState.FAILED, str(error)
                progress.clear_failure(project)
                if not project.row_count:
                    project.state, project.detail = State.FAILED, str(error)

    def _import(self) -> None:
        plan = plan_import(self.database, self.project, self.job, self._read())
        labels = self._labels(plan, plan.label_column) if plan.label_column else iter(())
        if plan.counts.added_rows:
            self._store_cells(plan)
        plan.counts.labels = self._store_labels(labels)
        with self._write() as (_, project, job):
            job.state, job.progress = ImportState.DONE, 1
            job.counts = plan.counts.model_dump()
            job.detail = " ".join(_told(plan.counts) + self.notes)
            if plan.columns is not None:
                project.column_names = plan.table.column_names
                project.columns = [column.model_dump() for column in plan.columns]
                project.state, project.detail = State.LABELING, "The first rows are being chosen."
            # An attempt that was cut off may have stored the labels without announcing them.
            if plan.counts.added_rows or plan.counts.labels or job.attempt > 1:
                project.row_count += plan.counts.added_rows
                what = "Rows were appended." if plan.counts.added_rows else "Labels were imported."
                progress.void_audit(project, what)

    def _read(self) -> pa.Table:
        def tell(share: float) -> None:
            with self._write() as (_, _, job):
                job.progress = _READING_SHARE * share

        assert self.job.upload_id is not None
        options = ReadOptions.model_validate(self.job.read_options)
        with uploads.opened(self.database, self.job.upload_id) as file:
            table, findings = load_table(file, options, on_progress=tell)
        self.notes += findings.notes
        return table

    def _labels(self, plan: ImportPlan, name: str) -> Iterator[tuple[int, int]]:
        """Row and class id. The classes are checked and added before this returns."""
        column = plan.table[name]
        with self.database.read() as session:
            known = Classes(session, self.project.id).ids
        new = label_column.new_classes(column, name, known, may_add=self.job.adds_classes)
        label_column.require_two_classes(len(known) + len(new))
        with self._write() as (session, _, _):
            append_classes(session, self.project.id, new)
            ids = Classes(session, self.project.id).ids
        self.notes += label_column.notes_on_blanks(column, ids)
        id_of = {text: ids.get(class_key(text), 0) for text in column.unique().to_pylist()}
        pairs = zip(plan.rows.tolist(), map(id_of.__getitem__, column.to_pylist()), strict=True)
        return (pair for pair in pairs if all(pair))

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
            with self._write() as (session, _, job):
                session.connection().execute(insert(RowChunk), chunks)
                session.connection().execute(insert(SearchChunk), words)
                stored = (row - self.first_row) / len(table)
                job.progress = _READING_SHARE + (0.95 - _READING_SHARE) * stored

    def _store_labels(self, labels: Iterator[tuple[int, int]]) -> int:
        """Return how many were news."""
        count = 0
        while some := dict(islice(labels, _LABELS_A_WRITE)):
            with self._write() as (session, project, _):
                log = Log(session, project, some)
                for row, class_id in some.items():
                    if log.of[row].imported != class_id:
                        log.add(Entry(row, AnswerKind.IMPORTED, None, class_id))
                        count += 1
                log.save(announce=False)
        return count

    def _remove_leftovers(self) -> None:
        """Of an attempt that failed or was killed."""
        mine = select(Import.id).filter_by(id=self.job.id, attempt=self.job.attempt).exists()
        for model, row, at_a_time in (
            (RowChunk, RowChunk.first_row, _CHUNKS_A_WRITE),
            (SearchChunk, SearchChunk.first_row, _CHUNKS_A_WRITE),
            (RowLabel, RowLabel.row, _LABELS_A_WRITE),
            (Answer, Answer.row, _LABELS_A_WRITE),
        ):
            leftover = (model.project_id == self.project.id, row >= self.first_row, mine)
            delete_gently(self.database, model, *leftover, at_a_time=at_a_time)

    @contextmanager
    def _write(self) -> Iterator[tuple[Session, Project, Import]]:
        with self.database.write() as session:
            project = lock_project(session, self.project.id)
            job = session.get(Import, self.job.id)
            if job is None or job.attempt != self.job.attempt:
                raise Superseded
            yield session, project, job


def _told(counts: ImportCounts) -> list[str]:
    sentences = [f"Rows added: {counts.added_rows:,}.", f"Labels imported: {counts.labels:,}."]
    if counts.known_rows:
        sentences.append(f"Rows that were there already: {counts.known_rows:,}.")
    if counts.changed_rows:
        sentences.append(
            f"Rows whose id is known but whose cells differ: {counts.changed_rows:,} "
            f"({listed(counts.changed_ids, 5)}). They stay as they were first uploaded."
        )
    return sentences
