"""Reads a staged file into a project. Its rows become visible at the end, all at once."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import pyarrow as pa
from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from app.db.database import Database
from app.db.deletion import delete_gently
from app.db.models import Answer, AnswerKind, Import, ImportState, Project, RowChunk, RowLabel
from app.domain.classes import class_key
from app.domain.columns import Column, ColumnKind, ReadOptions
from app.domain.errors import InvalidInput
from app.domain.nouns import Source, State
from app.services import cells, label_column, progress, uploads
from app.services.access import lock_project
from app.services.classes import Classes, append_classes
from app.tables.kinds import profile_columns
from app.tables.reader import TableReader, open_table

_CHUNKS_A_WRITE = 16
_LABELS_A_WRITE = 1000


class Superseded(Exception):
    """Another worker has taken this import over."""


def import_next(database: Database, project_id: int) -> None:
    with database.write() as session:
        project = lock_project(session, project_id)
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

    def run(self) -> None:
        self._remove_leftovers()
        try:
            self._import()
        except InvalidInput as error:
            self._remove_leftovers()
            with self._write() as (_, project, job):
                job.state, job.detail = ImportState.FAILED, str(error)
                if not project.row_count:
                    project.state, project.detail = State.FAILED, str(error)

    def _import(self) -> None:
        assert self.job.upload_id is not None
        with (
            uploads.opened(self.database, self.job.upload_id) as file,
            open_table(file, ReadOptions.model_validate(self.job.read_options)) as reader,
        ):
            table = self._store_cells(reader)
        if self.project.label_column is not None:
            self._store_labels(table[self.project.label_column], self.project.label_column)
        columns = self._profile(table)
        with self._write() as (_, project, job):
            project.row_count += len(table)
            project.column_names = table.column_names
            project.columns = [column.model_dump() for column in columns]
            project.state, project.detail = State.LABELING, "The first rows are being chosen."
            job.state, job.progress = ImportState.DONE, 1
            job.detail = " ".join([f"Read {len(table):,} rows.", *reader.notes])
            progress.mark_changed(project)

    def _store_cells(self, reader: TableReader) -> pa.Table:
        kept, row, batches = [], self.first_row, reader.batches()
        while group := list(islice(batches, _CHUNKS_A_WRITE)):
            chunks = []
            for batch in group:
                chunks.append(
                    {"project_id": self.project.id, "first_row": row, "cells": cells.pack(batch)}
                )
                row += len(batch)
            with self._write() as (session, _, job):
                session.connection().execute(insert(RowChunk), chunks)
                job.progress = 0.9 * reader.progress()
            kept += group
        return pa.Table.from_batches(kept)

    def _store_labels(self, column: pa.ChunkedArray, name: str) -> None:
        with self.database.read() as session:
            known = Classes(session, self.project.id).ids
        new = label_column.new_classes(column, name, known, may_add=self.job.adds_classes)
        label_column.require_two_classes(len(known) + len(new))
        with self._write() as (session, _, _):
            append_classes(session, self.project.id, new)
            ids = Classes(session, self.project.id).ids
        id_of = {text: ids.get(class_key(text)) for text in column.unique().to_pylist()}
        given = (
            {"project_id": self.project.id, "row": row, "class_id": id_of[text]}
            for row, text in enumerate(column.to_pylist(), self.first_row)
            if id_of[text] is not None
        )
        log = insert(Answer).values(kind=AnswerKind.IMPORTED, round=self.project.round)
        while records := list(islice(given, _LABELS_A_WRITE)):
            with self._write() as (session, _, _):
                session.connection().execute(log, records)
                session.connection().execute(
                    insert(RowLabel).values(source=Source.IMPORTED), records
                )

    def _profile(self, table: pa.Table) -> list[Column]:
        columns = profile_columns(table)
        for column in columns:
            column.kind = ColumnKind(self.job.column_kinds.get(column.name, column.kind))
        return columns

    def _remove_leftovers(self) -> None:
        """Of an attempt that failed or was killed."""
        mine = select(Import.id).filter_by(id=self.job.id, attempt=self.job.attempt).exists()
        for model, row, at_a_time in (
            (RowChunk, RowChunk.first_row, _CHUNKS_A_WRITE),
            (RowLabel, RowLabel.row, _LABELS_A_WRITE),
            (Answer, Answer.row, _LABELS_A_WRITE),
        ):
            leftover = (model.project_id == self.project.id, row >= self.first_row, mine)
            delete_gently(self.database, model, *leftover, at_a_time=at_a_time)

    @contextmanager
    def _write(self) -> Iterator[tuple[Session, Project, Import]]:
        with self.database.write() as session:
            project = lock_project(session, self.project.id)
            job = session.get_one(Import, self.job.id)
            if job.attempt != self.job.attempt:
                raise Superseded
            yield session, project, job
