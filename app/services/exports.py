"""The whole table with its labels, as a file."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from app.db.database import Database
from app.db.models import Project
from app.services import cells, labels
from app.services.access import Access, Right
from app.services.answers import check_rows
from app.services.classes import Classes
from app.services.labels import SOURCES, LabelFilter, Labels
from app.tables.writer import ExportFormat, write_table

_ADDED = [
    ("rowcall_label", pa.string()),
    ("rowcall_source", pa.string()),
    ("rowcall_confidence", pa.float64()),
]


@dataclass(frozen=True)
class Export:
    """Holds every label as it was at one moment, so that people can go on labeling."""

    project: Project
    labels: Labels
    class_names: dict[int, str]
    wanted: LabelFilter

    def stream(self, database: Database, format: ExportFormat, *, raw: bool) -> Iterator[bytes]:
        schema = _schema(self.project.column_names)
        return write_table(format, schema, self._batches(database, schema), raw=raw)

    def _batches(self, database: Database, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
        done = 0
        for block in cells.scan(database, self.project, 1, len(self.labels)):
            part = self.labels[done : done + len(block)]
            done += len(block)
            table = pa.Table.from_arrays([*block.columns, *self._added(part)], schema=schema)
            kept = self.wanted.matches(part)
            yield from (table if kept.all() else table.filter(kept)).combine_chunks().to_batches()

    def _added(self, part: Labels) -> list[pa.Array]:
        ids, positions = np.unique(part["class_id"], return_inverse=True)
        names = pa.array([self.class_names.get(each) for each in ids.tolist()], pa.string())
        confidence = np.ascontiguousarray(part["confidence"])
        return [
            names.take(positions),
            pa.array(SOURCES, pa.string()).take(np.ascontiguousarray(part["source"])),
            pa.array(confidence, mask=np.isnan(confidence)),
        ]


def prepare(access: Access, wanted: LabelFilter) -> Export:
    access.require(Right.PULL)
    session, project = access.session, access.project
    check_rows(project, [])
    found = labels.read(session, project.id, project.prediction_set_id, 1, project.row_count)
    return Export(project, found, Classes(session, project.id).names, wanted)


def _schema(column_names: list[str]) -> pa.Schema:
    """An export that was uploaded again has our columns already. The old ones give way."""
    taken = {*column_names, *(name for name, _ in _ADDED)}
    fields = []
    for name in column_names:
        if any(name == added for added, _ in _ADDED):
            while name in taken:
                name += "_uploaded"
            taken.add(name)
        fields.append((name, pa.string()))
    return pa.schema(fields + _ADDED)
