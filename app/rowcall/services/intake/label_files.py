"""Which columns of a file of labels are likely to hold the ids and the labels."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from rowcall.db.models import Project
from rowcall.services.intake import row_ids
from rowcall.services.stores import imported_labels
from rowcall.services.stores.classes import Classes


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


def _class_share(column: pa.ChunkedArray, classes: Classes) -> float:
    """Of its filled cells."""
    labeled = int(np.count_nonzero(imported_labels.class_ids(column, classes.ids)))
    strays = sum(imported_labels.strays(column, classes.ids).values())
    return labeled / max(labeled + strays, 1)
