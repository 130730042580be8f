"""The whole table with its labels, as a file."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from rowcall.db.database import Database
from rowcall.db.models import PredictionSet
from rowcall.domain.errors import Conflict
from rowcall.services.access import Access, Right
from rowcall.services.stores import cells, labels, predictions
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.labels import SOURCES, LabelFilter, Labels
from rowcall.tables.writer import ExportFormat, check_export, write_table

_LABEL_FIELDS = [
    ("rowcall_label", pa.string()),
    ("rowcall_source", pa.string()),
    ("rowcall_confidence", pa.float64()),
]


class Export:
    """Holds every label as it was at one moment, so that people can go on labeling."""

    def __init__(self, access: Access, wanted: LabelFilter, *, probabilities: bool) -> None:
        access.require(Right.PULL)
        session, self.project = access.session, access.project
        cells.check_rows(self.project, [])
        set_id, classes = self.project.prediction_set_id, Classes(session, self.project.id)
        self._labels = labels.read(session, self.project.id, set_id, 1, self.project.row_count)
        self._kept = wanted.matches(self._labels)
        self._names = classes.names
        self._set = session.get(PredictionSet, set_id) if probabilities and set_id else None
        self._shown_classes = classes.active if probabilities else []
        added = [(f"rowcall_p_{each.name}", pa.float64()) for each in self._shown_classes]
        self._schema = _schema(self.project.column_names, _LABEL_FIELDS + added)

    def stream(self, database: Database, format: ExportFormat, *, raw: bool) -> Iterator[bytes]:
        self._hold_probabilities(database)
        check_export(format, int(self._kept.sum()), self._batches(database))
        return write_table(format, self._schema, self._batches(database), raw=raw)

    def _batches(self, database: Database) -> Iterator[pa.RecordBatch]:
        done = 0
        for block in cells.scan(database, self.project, 1, len(self._labels)):
            part, kept = self._labels[done:][: len(block)], self._kept[done:][: len(block)]
            done += len(block)
            added = [*self._label_columns(part), *self._probability_columns(database, part)]
            table = pa.Table.from_arrays([*block.columns, *added], schema=self._schema)
            yield from (table if kept.all() else table.filter(kept)).combine_chunks().to_batches()

    def _label_columns(self, part: Labels) -> list[pa.Array]:
        ids, positions = np.unique(part["class_id"], return_inverse=True)
        names = pa.array([self._names.get(each) for each in ids.tolist()], pa.string())
        sources = pa.array(SOURCES, pa.string()).take(np.ascontiguousarray(part["source"]))
        return [names.take(positions), sources, _floats(part["confidence"])]

    def _probability_columns(self, database: Database, part: Labels) -> list[pa.Array]:
        """The model's, also for rows that a person has labeled."""
        by_class = {}
        if self._set is not None:
            self._hold_probabilities(database)
            with database.read() as session:
                first, last = part["row"][[0, -1]].tolist()
                found = predictions.read_probabilities(session, self._set, first, last)
            by_class = dict(zip(self._set.class_ids, found.T, strict=True))
        unknown = np.full(len(part), np.nan)
        return [_floats(by_class.get(each.id, unknown)) for each in self._shown_classes]

    def _hold_probabilities(self, database: Database) -> None:
        if self._set is not None and not predictions.keep(database, self._set.id):
            raise Conflict("A new round replaced these probabilities just now. Export again.")


def _floats(values: Labels) -> pa.Array:
    return pa.array(np.ascontiguousarray(values), mask=np.isnan(values))


def _schema(column_names: list[str], added: list[tuple[str, pa.DataType]]) -> pa.Schema:
    """An export that was uploaded again has our columns already. The old ones give way."""
    ours = {name for name, _ in added}
    taken, fields = {*column_names, *ours}, []
    for name in column_names:
        if name in ours:
            while name in taken:
                name += "_uploaded"
            taken.add(name)
        fields.append((name, pa.string()))
    return pa.schema(fields + added)
