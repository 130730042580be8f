"""Adding rows, or labels made elsewhere, to a project. A worker does the reading."""

import io
from collections.abc import Sequence
from typing import BinaryIO

import pyarrow as pa
from pydantic import BaseModel

from rowcall.db.database import Database
from rowcall.db.models import Import, Project
from rowcall.domain.columns import Column, ReadOptions
from rowcall.domain.errors import InvalidInput, listed
from rowcall.domain.nouns import Lane
from rowcall.services.access import Right, open_project
from rowcall.services.intake import label_column, previews, uploads
from rowcall.services.intake.new_projects import require_columns
from rowcall.services.managing import projects
from rowcall.services.people.credentials import Caller
from rowcall.services.stores import cells, jobs
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import features
from rowcall.tables.hints import spelling_conflict
from rowcall.tables.writer import ExportFormat, write_table


class LabelColumns(BaseModel):
    label_column: str
    id_column: str
    again: bool = False
    """Even if the same labels were imported before."""


class Appender:
    """Checks what it can while the caller waits, then stages the file in short transactions."""

    def __init__(self, database: Database, caller: Caller, project_id: int) -> None:
        self._database, self._caller = database, caller
        with database.read() as session:
            access = open_project(session, caller, project_id)
            access.require_to_change(Right.MANAGE)
            cells.check_rows(access.project, [])
            self._project, self._features = access.project, features(access.project)
            self._classes = Classes(session, project_id)

    def add_records(self, records: Sequence[cells.Record]) -> projects.ProjectStatus:
        table = cells.from_records(self._project, records, _needed(self._project))
        content = b"".join(write_table(ExportFormat.PARQUET, table.schema, table.to_batches()))
        return self.add_file("rows sent as JSON", io.BytesIO(content), ReadOptions())

    def add_file(self, filename: str, file: BinaryIO, read: ReadOptions) -> projects.ProjectStatus:
        head = fit_to_project(previews.look(file, read).head, self._project, self._features)
        if name := self._project.label_column:
            label_column.new_classes(head[name], name, self._classes.ids, may_add=False)
        return self._stage(filename, file, read, None)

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
        """Without an `id_column` in the project, the file's ids are row numbers."""
        ids = ids or self._project.id_column or "row"
        names = LabelColumns(label_column=labels, id_column=ids, again=again)
        head = previews.look(file, read).head
        require_columns([names.id_column, labels], head.column_names)
        label_column.new_classes(head[labels], labels, self._classes.ids, may_add=False)
        return self._stage(filename, file, read, names)

    def _stage(
        self, filename: str, file: BinaryIO, read: ReadOptions, names: LabelColumns | None
    ) -> projects.ProjectStatus:
        upload = uploads.stage(self._database, self._caller, filename, file)
        with self._database.write() as session:
            access = open_project(session, self._caller, self._project.id)
            session.add(
                Import(
                    project_id=access.project.id,
                    upload_id=upload.id,
                    filename=upload.filename,
                    read_options=read.model_dump(exclude_none=True),
                    labels_only=names and names.model_dump(),
                )
            )
            jobs.request(session, access.project.id, Lane.IMPORT)
            return projects.status(access)


def fit_to_project(table: pa.Table, project: Project, used: list[Column]) -> pa.Table:
    """The project's columns in its order. The file may lack only the label column."""
    require_columns(_needed(project), table.column_names)
    if unknown := [name for name in table.column_names if name not in project.column_names]:
        raise InvalidInput(
            f"The project has no column {listed(unknown)}, and its cells would be lost. "
            "Remove it from the file."
        )
    if project.label_column not in (None, *table.column_names):
        table = table.append_column(project.label_column, pa.repeat("", len(table)))
    if conflict := spelling_conflict(table, used):
        raise InvalidInput(conflict)
    return table.select(project.column_names)


def _needed(project: Project) -> list[str]:
    return [name for name in project.column_names if name != project.label_column]
