"""What a project's label column brings and takes when it is chosen, changed or cleared later."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
from sqlalchemy import select
from sqlalchemy.orm import Session

from rowcall.db.models import Answer, Import, Project
from rowcall.domain.classes import class_key
from rowcall.domain.errors import listed
from rowcall.domain.project_settings import MAX_LABEL_VALUES
from rowcall.services.intake.label_column import can_be_class
from rowcall.services.stores import imported_labels
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.imported_labels import Pairs


def notes(strays: dict[str, int]) -> list[str]:
    note = (
        f"Cells that hold no class were left out: {sum(strays.values()):,} "
        f"({listed(strays)}). To take them in, add the class, undo this "
        "import and choose the column again."
    )
    return [note] if strays else []


def remember_blanks(project: Project, record: Import, keys: Iterable[str]) -> None:
    """What was left out of the column is no label in later files either, so that they fit."""
    known = set(map(class_key, project.label_values))
    blanked = [key for key in dict.fromkeys(keys) if key not in known and can_be_class(key)]
    del blanked[max(0, MAX_LABEL_VALUES - len(known)) :]
    project.label_values = project.label_values | dict.fromkeys(blanked)
    record.column_change = (record.column_change or {}) | {"blanked": blanked}


def withdrawals(
    session: Session, project: Project, old: pa.ChunkedArray, new: pa.ChunkedArray | None
) -> Pairs:
    """The rows that only the old column labels, each with what a file of labels gave it, or 0."""
    ids, rows = Classes(session, project.id).ids, project.row_count
    of_labels = select(Import.id).where(
        Import.project_id == project.id,
        Import.labels_only.is_not(None),
        Import.column_change.is_(None),
    )
    current, traced, fallback = (
        imported_labels.latest(imported_labels.history(session, project, 1, rows, *only), rows)[1:]
        for only in ([], [Answer.import_id.is_not(None)], [Answer.import_id.in_(of_labels)])
    )
    # Every other import takes its labels from the column. Where release 0.1.0 noted no import,
    # only the stored cell can tell.
    is_of_column = (current == traced) | (current == imported_labels.class_ids(old, ids))
    goes = (current > 0) & is_of_column & (current != fallback)
    if new is not None:
        goes &= imported_labels.class_ids(new, ids) == 0
    return np.column_stack([np.flatnonzero(goes) + 1, fallback[goes]])
