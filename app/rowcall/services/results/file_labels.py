"""The labels that files gave, and what people made of them."""

from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select

from rowcall.db.models import RowLabel
from rowcall.domain.nouns import Source
from rowcall.services.access import Access
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.labels import LabelFilter, Labels

FILE_LABEL = np.dtype([("row", "i4"), ("class_id", "i4"), ("is_checked", "?"), ("is_wrong", "?")])
"""A row that no file labeled has class 0."""

FileLabels = NDArray[Any]


def exist(access: Access) -> bool:
    query = select(RowLabel.row).filter_by(project_id=access.project.id)
    given = query.where(
        RowLabel.imported_class_id.is_not(None), RowLabel.row <= access.project.row_count
    )
    return access.session.scalar(given.limit(1)) is not None


def checked(access: Access, rows: Collection[int] | None = None) -> FileLabels:
    """Those whose row a person has labeled too. They are few, so no other label is read."""
    session, project = access.session, access.project
    query = (
        select(RowLabel.row, RowLabel.imported_class_id, RowLabel.class_id)
        .filter_by(project_id=project.id, source=Source.HUMAN)
        .where(RowLabel.imported_class_id.is_not(None))
    )
    if rows is not None:
        query = query.where(RowLabel.row.in_(rows))
    # After a merge or a retirement, the records have the old classes until the worker's recount.
    today = Classes(session, project.id).counts_as
    found = (
        (row, today[given], True, today[given] != today[answered])
        for row, given, answered in session.connection().execute(query)
        if given in today and answered in today
    )
    return np.fromiter(found, dtype=FILE_LABEL)


def beside(labels: Labels, checked: FileLabels) -> FileLabels:
    """One for each of the labels, in their order."""
    found = np.zeros(len(labels), dtype=FILE_LABEL)
    found["row"] = labels["row"]
    found["class_id"] = labels["class_id"] * LabelFilter([Source.IMPORTED]).matches(labels)
    _, here, there = np.intersect1d(
        labels["row"], checked["row"], assume_unique=True, return_indices=True
    )
    found[here] = checked[there]
    return found
