"""Each row's label: people's answers laid over one round's predictions."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import case, select
from sqlalchemy.orm import Session

from rowcall.db.models import Answer, Project, RowLabel
from rowcall.domain.nouns import Source
from rowcall.services.stores import predictions

SOURCES: list[Source | None] = [None, *Source]
LABEL = np.dtype(
    [("row", "i4"), ("class_id", "i4"), ("source", "i1"), ("confidence", "f8"), ("changed", "i4")]
)
"""`source` is a position in SOURCES. A row with no label has class 0 and no confidence (NaN)."""

Labels = NDArray[Any]


@dataclass(frozen=True)
class LabelFilter:
    sources: Collection[Source] = ()
    min_confidence: float | None = None
    max_confidence: float | None = None
    class_id: int | None = None
    since_round: int | None = None

    def matches(self, labels: Labels) -> NDArray[np.bool_]:
        kept = np.ones(len(labels), dtype=bool)
        if self.sources:
            kept &= np.isin(labels["source"], [SOURCES.index(each) for each in self.sources])
        if self.min_confidence is not None:
            kept &= labels["confidence"] >= self.min_confidence
        if self.max_confidence is not None:
            kept &= labels["confidence"] <= self.max_confidence
        if self.class_id is not None:
            kept &= labels["class_id"] == self.class_id
        if self.since_round is not None:
            kept &= labels["changed"] > self.since_round
        return kept


def read(session: Session, project_id: int, set_id: int | None, first: int, last: int) -> Labels:
    model = predictions.read(session, set_id, first, last)
    labels = np.zeros(len(model), dtype=LABEL)
    labels["row"] = np.arange(first, last + 1, dtype=np.int32)
    labels["class_id"] = model["class_id"]
    labels["changed"] = model["changed"]
    labeled = model["class_id"] > 0
    labels["source"][labeled] = SOURCES.index(Source.PREDICTED)
    labels["source"][model["self_labeled"]] = SOURCES.index(Source.SELF_LABELED)
    confidence = labels["confidence"]  # In place: a million rows make large temporaries.
    confidence[:] = model["confidence"]
    confidence.round(4, out=confidence)
    confidence[~labeled] = np.nan
    rows, class_ids, is_human = given_labels(session, project_id, first, last).T
    labels["class_id"][rows - first] = class_ids
    confidence[rows - first] = 1
    labels["source"][rows - first] = np.where(
        is_human, SOURCES.index(Source.HUMAN), SOURCES.index(Source.IMPORTED)
    )
    return labels


def add_peoples_changes(session: Session, project: Project, labels: Labels) -> None:
    """`read` fills `changed` for the model alone. What people do in round n shows after round n."""
    first, last = labels["row"][[0, -1]].tolist()
    entries = session.execute(
        select(Answer.row, Answer.round).where(
            Answer.project_id == project.id, Answer.row.between(first, last)
        )
    )
    rows, rounds = _array(entries, 2).T
    np.maximum.at(labels["changed"], rows - first, rounds + 1)
    labels["changed"] = np.maximum(labels["changed"], project.recounted_round + 1)


def describe(labels: Labels, names: dict[int, str]) -> list[dict[str, Any]]:
    return [
        {
            "row": row,
            "label": names.get(class_id),
            "source": SOURCES[source],
            "confidence": confidence if class_id else None,
        }
        for row, class_id, source, confidence, _ in labels.tolist()
    ]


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
    records = _array(found, 4)
    return records[np.argsort(records[:, 0]), 1:]


def _array(records: Iterable[Iterable[int]], width: int) -> NDArray[np.int64]:
    return np.fromiter(chain.from_iterable(records), dtype=np.int64).reshape(-1, width)
