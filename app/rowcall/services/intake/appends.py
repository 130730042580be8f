"""Adding rows, or labels made elsewhere, to a project. A worker does the reading."""

import io
from collections.abc import Sequence
from typing import BinaryIO

from rowcall.db.database import Database
from rowcall.db.models import Import
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import Conflict
from rowcall.domain.nouns import State
from rowcall.services.access import Access, Right, open_project
from rowcall.services.intake import (
    fitting,
    kept_options,
    label_column,
    label_files,
    mending,
    previews,
    uploads,
)
from rowcall.services.intake.label_files import LabelColumns
from rowcall.services.managing import imports, projects
from rowcall.services.people.credentials import Caller
from rowcall.services.stores import cells
from rowcall.services.stores.classes import Classes
from rowcall.tables.writer import ExportFormat, write_table


class Appender:
    """Checks what it can while the caller waits, then stages the file in short transactions."""

    def __init__(self, database: Database, caller: Caller, project_id: int) -> None:
        self._database, self._caller = database, caller
        with database.read() as session:
            access = open_project(session, caller, project_id)
            access.require_to_change(Right.MANAGE)
            self._project = access.project
            session.refresh(self._project, ["columns"])
            self._classes, self._kept = Classes(session, project_id), mending.kept_options(access)
            self._first = imports.first(session, project_id)
            _require_turn(access)

    def add_records(self, records: Sequence[cells.Record]) -> projects.ProjectStatus:
        """Equal records may well be different events, so they are never taken for a repeat."""
        cells.check_rows(self._project, [])
        table = cells.from_records(self._project, records, fitting.needed_columns(self._project))
        content = b"".join(write_table(ExportFormat.PARQUET, table.schema, table.to_batches()))
        return self.add_file("rows sent as JSON", io.BytesIO(content), ReadOptions(), again=True)

    def add_file(
        self,
        filename: str,
        file: BinaryIO,
        read: ReadOptions,
        *,
        again: bool = False,
        is_mended: bool = False,
    ) -> projects.ProjectStatus:
        """To a project without rows, this is its first file.

        That, or one that `is_mended`, is read as the file that it replaces was, where this fits.
        """
        project = self._project
        if is_mended or not project.row_count:
            read = kept_options.with_kept(file, read, self._kept, project.column_names)
        head = previews.look(file, fitting.for_rows(read, project)).head
        if project.row_count:
            head = fitting.fit_to_project(self._database, project, head)
        # A first file that lacks a chosen column is kept, and fails in the worker. Its own columns
        # can then be chosen.
        name, is_checked = project.label_column, project.row_count or not self._first.adds_classes
        if name and name in head.column_names and is_checked:
            label_column.new_classes(head[name], name, self._classes.ids, may_add=False)
        return self._stage(filename, file, read, Import(again=again), head.column_names)

    def add_labels(
        self,
        filename: str,
        file: BinaryIO,
        read: ReadOptions,
        labels: str,
        ids: str | None,
        *,
        again: bool,
    ) -> projects.ProjectStatus:
        """`row_ids.matched_column` says what the file's ids stand for."""
        cells.check_rows(self._project, [])
        head = previews.look(file, read).head
        names = LabelColumns.among(head.column_names, labels, ids or self._project.id_column)
        names.again, labels = again, names.label_column
        label_column.new_classes(head[labels], labels, self._classes.ids, may_add=False)
        record = Import(labels_only=names.model_dump())
        return self._stage(filename, file, read, record, head.column_names)

    def offer_columns(self, file: BinaryIO, read: ReadOptions) -> label_files.Offer:
        """For `add_labels`."""
        return label_files.offer(previews.look(file, read).head, self._project, self._classes)

    def _stage(
        self, filename: str, file: BinaryIO, read: ReadOptions, record: Import, names: list[str]
    ) -> projects.ProjectStatus:
        upload = uploads.stage(self._database, self._caller, filename, file)
        with self._database.write() as session:
            access = open_project(session, self._caller, self._project.id)
            project = access.project
            _require_turn(access)
            if bool(project.row_count) != bool(self._project.row_count):
                raise Conflict("The project's first import changed meanwhile. Send the file again.")
            if not project.row_count:
                project.column_names = names
            record.project_id, record.upload_id = project.id, upload.id
            record.filename = upload.filename
            record.read_options = read.model_dump(exclude_defaults=True)
            session.add(record)
            mending.start(access)
            return projects.status(access)


def _require_turn(access: Access) -> None:
    """Until the first file is in, there are no columns to check another against."""
    if access.project.state == State.IMPORTING:
        cells.check_rows(access.project, [])
