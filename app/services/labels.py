"""Each row's label: people's answers laid over one round's predictions."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import case, select
from sqlalchemy.orm import Session

from app.db.models import RowLabel
from app.domain.nouns import Source
from app.services import predictions

SOURCES: list[Source | None] = [None, *Source]
LABEL = np.dtype([("row", "i4"), ("class_id", "i4"), ("source", "i1"), ("confidence", "f8")])
"""`source` is a position in SOURCES. A row with no label has class 0 and no confidence (NaN)."""

Labels = NDArray[Any]


@dataclass(frozen=True)
class LabelFilter:
    sources: Collection[Source] = ()
    min_confidence: float | None = None

    def matches(self, labels: Labels) -> NDArray[np.bool_]:
        kept = np.ones(len(labels), dtype=bool)
        if self.sources:
            kept &= np.isin(labels["source"], [SOURCES.index(each) for each in self.sources])
        if self.min_confidence is not None:
            kept &= labels["confidence"] >= self.min_confidence
        return kept


def read(session: Session, project_id: int, set_id: int | None, first: int, last: int) -> Labels:
    model = predictions.read(session, set_id, first, last)
    labels = np.zeros(len(model), dtype=LABEL)
    labels["row"] = np.arange(first, last + 1)
    labels["class_id"] = model["class_id"]
    labeled = model["class_id"] > 0
    labels["source"][labeled] = SOURCES.index(Source.PREDICTED)
    labels["source"][model["self_labeled"]] = SOURCES.index(Source.SELF_LABELED)
    labels["confidence"] = np.where(labeled, model["confidence"].astype(float).round(4), np.nan)
    rows, class_ids, is_human = given_labels(session, project_id, first, last).T
    labels["class_id"][rows - first] = class_ids
    labels["confidence"][rows - first] = 1
    labels["source"][rows - first] = np.where(
        is_human, SOURCES.index(Source.HUMAN), SOURCES.index(Source.IMPORTED)
    )
    return labels


def given_labels(session: Session, project_id: int, first: int, last: int) -> NDArray[np.int64]:
    """Row, class id and whether a person gave it, shape (n, 3), oldest first."""
    found = session.connection().execute(
        select(
            RowLabel.id,
            RowLabel.row,
            RowLabel.class_id,
            case((RowLabel.source == Source.HUMAN, 1), else_=0),
        ).where(RowLabel.project_id == project_id, RowLabel.row.between(first, last))
    )
    records = np.fromiter(chain.from_iterable(found), dtype=np.int64).reshape(-1, 4)
    return records[np.argsort(records[:, 0]), 1:]
