"""A file of labels or guesses: its likely columns, and the rows that its ids stand for."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel

from rowcall.db.database import Database
from rowcall.db.models import Project
from rowcall.domain.errors import InvalidInput, listed
from rowcall.services.intake import row_ids
from rowcall.services.intake.new_projects import require_columns
from rowcall.services.stores import cells, imported_labels
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import column_named
from rowcall.tables import matching


class LabelColumns(BaseModel):
    label_column: str
    id_column: str
    again: bool = False
    """Even if the same labels were imported before."""
    by_row_number: bool = False
    """No column was named and the project has no ids, so none of its own columns is meant."""

    @classmethod
    def among(cls, present: list[str], labels: str, ids: str | None) -> LabelColumns:
        names = cls(
            label_column=column_named(labels, present),
            id_column=column_named(ids or row_ids.ROW_NUMBERS, present),
            by_row_number=not ids,
        )
        require_columns([names.id_column, names.label_column], present)
        return names


@dataclass(frozen=True)
class Offer:
    matches: dict[str, str | None]
    """Each of the file's columns, and the project's that it would be matched with."""
    id_column: str | None
    label_column: str | None


def offer(head: pa.Table, project: Project, classes: Classes) -> Offer:
    """Ids are guessed only by name, since any column of small numbers would match some rows."""
    names = head.column_names
    shares = {name: _class_share(head[name], classes) for name in names}
    usual = ("rowcall_label", "label", project.label_column)
    labels = max(names, key=lambda name: (shares[name], name in usual, name == usual[0]))
    own = (name for name in names if name in project.column_names and name != labels)
    unique = (name for name in own if len(head[name].unique()) == len(head))
    likely = [project.id_column, row_ids.ROW_NUMBERS, *([] if project.id_column else unique)]
    return Offer(
        {name: row_ids.matched_column(project, name) for name in names},
        next((name for name in likely if name in names), None),
        labels if shares[labels] else None,
    )


def match_rows(
    database: Database, project: Project, names: LabelColumns, table: pa.Table
) -> tuple[NDArray[np.int64], str | None]:
    """The project's row for each of the file's, and its column that told. None is row numbers."""
    require_columns([names.id_column, names.label_column], table.column_names)
    ids = table[names.id_column]
    row_ids.require_unique(ids, names.id_column)
    own = None if names.by_row_number else row_ids.matched_column(project, names.id_column)
    if own is None:
        known = pa.array(np.arange(1, project.row_count + 1)).cast(pa.string())
    else:
        known = cells.read_whole_column(database, project, own)
    if own is not None and own != project.id_column:
        try:
            row_ids.require_unique(known, own)
        except InvalidInput as error:
            takes_numbers = row_ids.matched_column(project, row_ids.ROW_NUMBERS) is None
            raise InvalidInput(
                f"The project's own column {listed([own])} cannot tell its rows apart. {error} "
                + (
                    'Name another, or give row numbers in a column named "row".'
                    if takes_numbers
                    else "Name another."
                )
            ) from error
    rows = row_ids.positions_in(matching.with_formulas(ids, known), known) + 1
    if len(unknown := np.flatnonzero(rows == 0)):
        what = "id" if own else "row number"
        raise InvalidInput(
            f"The project has no row with the {what} {listed(ids.take(unknown).to_pylist(), 5)}, "
            f"first used in data row {unknown[0] + 1}. Nothing was imported."
        )
    return rows, own


def _class_share(column: pa.ChunkedArray, classes: Classes) -> float:
    """Of its filled cells."""
    labeled = int(np.count_nonzero(imported_labels.class_ids(column, classes.ids)))
    strays = sum(imported_labels.strays(column, classes.ids).values())
    return labeled / max(labeled + strays, 1)
