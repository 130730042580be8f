"""The full log of answers, as a file."""

from collections.abc import Iterator
from datetime import UTC, datetime

import pyarrow as pa
from sqlalchemy import func, select

from rowcall.db.database import Database
from rowcall.db.models import Answer, User
from rowcall.services.access import Access, Right
from rowcall.services.stores import cells
from rowcall.services.stores.answer_log import IN_FORCE
from rowcall.services.stores.classes import Classes
from rowcall.tables.writer import ExportFormat, check_export, write_table

_SCHEMA = cells.text_schema(("row", "kind", "label", "user", "asked_for", "round", "time"))
_ENTRIES_A_READ = 20_000


class LogExport:
    """The entries up to now, oldest first. A label is named as it was given, also after a merge."""

    def __init__(self, access: Access) -> None:
        access.require(Right.MANAGE)
        self.project = project = access.project
        self._in_project = (
            Answer.project_id == project.id,
            Answer.row <= project.row_count,
            IN_FORCE,
        )
        extent = select(func.count(), func.max(Answer.id)).where(*self._in_project)
        self._count, self._last = access.session.execute(extent).one()
        self._classes = Classes(access.session, project.id).all

    def stream(
        self, database: Database, format: ExportFormat, *, raw: bool = False, bom: bool = False
    ) -> Iterator[bytes]:
        check_export(format, self._count, [])
        return write_table(format, _SCHEMA, self._batches(database), raw=raw, bom=bom)

    def _batches(self, database: Database) -> Iterator[pa.RecordBatch]:
        query = select(Answer, User.name).outerjoin(User).where(*self._in_project)
        done = 0
        while done < (self._last or 0):
            some = query.where(Answer.id.between(done + 1, self._last)).order_by(Answer.id)
            with database.read() as session:
                found = session.execute(some.limit(_ENTRIES_A_READ)).all()
            if not found:
                return
            done = found[-1].Answer.id
            lines = [self._line(entry, user) for entry, user in found]
            yield pa.record_batch(list(zip(*lines, strict=True)), schema=_SCHEMA)

    def _line(self, entry: Answer, user: str | None) -> tuple[str, ...]:
        label = self._classes[entry.class_id].name if entry.class_id else ""
        time = datetime.fromtimestamp(entry.created_at, UTC).isoformat(timespec="milliseconds")
        return str(entry.row), entry.kind, label, user or "", entry.reason, str(entry.round), time
