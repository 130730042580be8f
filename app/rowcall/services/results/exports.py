"""The whole table with its labels, as a file."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from rowcall.db.database import Database
from rowcall.db.models import PredictionSet
from rowcall.domain.errors import Conflict
from rowcall.services.access import Access, Right
from rowcall.services.results import file_labels
from rowcall.services.results.filters import Filters
from rowcall.services.stores import cells, labels, predictions
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.labels import SOURCES, Labels
from rowcall.tables.writer import ExportFormat, check_export, write_table

_LABEL_FIELDS = [
    ("rowcall_label", pa.string()),
    ("rowcall_source", pa.string()),
    ("rowcall_confidence", pa.float64()),
]
_FILE_FIELDS = [("rowcall_file_label", pa.string()), ("rowcall_file_label_wrong", pa.bool_())]


class Export:
    """Holds every label as it was at one moment, so that people can go on labeling."""

    def __init__(
        self, access: Access, filters: Filters, *, probabilities: bool, with_file_labels: bool
    ) -> None:
        access.require(Right.PULL)
        session, self.project = access.session, access.project
        cells.check_rows(self.project, [])
        set_id, classes = self.project.prediction_set_id, Classes(session, self.project.id)
        wanted = filters.look_up(access)
        self._rows = wanted.extent(self.project)
        self._labels = labels.read_extent(session, self.project, wanted)
        self._kept = wanted.matches(self._labels)
        self._from_file = (
            file_labels.beside(self._labels, file_labels.checked(access))
            if with_file_labels
            else None
        )
        self._names = classes.names
        self._set = session.get(PredictionSet, set_id) if probabilities and set_id else None
        self._shown_classes = classes.active if probabilities else []
        added = _LABEL_FIELDS + (_FILE_FIELDS if with_file_labels else [])
        added += [(f"rowcall_p_{each.name}", pa.float64()) for each in self._shown_classes]
        self._schema = _schema(self.project.column_names, added)

    def stream(
        self, database: Database, format: ExportFormat, *, raw: bool = False, bom: bool = False
    ) -> Iterator[bytes]:
        self._hold_probabilities(database)
        check_export(format, int(self._kept.sum()), self._batches(database))
        return write_table(format, self._schema, self._batches(database), raw=raw, bom=bom)

    def _batches(self, database: Database) -> Iterator[pa.RecordBatch]:
        done = 0
        for block in cells.scan(database, self.project, self._rows.start, self._rows.stop - 1):
            place = slice(done, done + len(block))
            part, kept, done = self._labels[place], self._kept[place], place.stop
            added = self._label_columns(part) + self._file_columns(place)
            added += self._probability_columns(database, part)
            table = pa.Table.from_arrays([*block.columns, *added], schema=self._schema)
            yield from (table if kept.all() else table.filter(kept)).combine_chunks().to_batches()

    def _label_columns(self, part: Labels) -> list[pa.Array]:
        sources = pa.array(SOURCES, pa.string()).take(np.ascontiguousarray(part["source"]))
        return [self._named(part["class_id"]), sources, _floats(part["confidence"])]

    def _file_columns(self, place: slice) -> list[pa.Array]:
        if self._from_file is None:
            return []
        part = self._from_file[place]
        is_wrong = pa.array(np.ascontiguousarray(part["is_wrong"]), mask=~part["is_checked"])
        return [self._named(part["class_id"]), is_wrong]

    def _named(self, class_ids: Labels) -> pa.Array:
        ids, positions = np.unique(class_ids, return_inverse=True)
        names = pa.array([self._names.get(each) for each in ids.tolist()], pa.string())
        return names.take(positions)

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
