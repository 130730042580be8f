"""Each row's label: people's and files' labels laid over rules, over one round's predictions."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from rowcall.db.models import Answer, Import, Project, RowLabel
from rowcall.domain.nouns import Source
from rowcall.services.stores import guesses, predictions
from rowcall.services.stores.answer_log import IN_FORCE

SOURCES: list[Source | None] = [None, *Source]
LABEL = np.dtype(
    [("row", "i4"), ("class_id", "i4"), ("source", "i1"), ("confidence", "f8"), ("changed", "i4")]
)
"""`source` is a position in SOURCES. A row with no label has class 0 and no confidence (NaN).

`changed` is the last round in which the model changed its label.
"""

Labels = NDArray[Any]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class LabelFilter:
    sources: Collection[Source] = ()
    min_confidence: float | None = None
    max_confidence: float | None = None
    class_id: int | None = None
    span: range | None = None
    """Of one import. A row never enters or leaves it."""
    rows: Sequence[int] | None = None

    @property
    def is_set(self) -> bool:
        return self != LabelFilter()

    @property
    def reads_confidence(self) -> bool:
        return self.min_confidence is not None or self.max_confidence is not None

    def extent(self, project: Project) -> range:
        """No row outside it can match, so none need be read."""
        return range(1, project.row_count + 1) if self.span is None else self.span

    def matches(self, labels: Labels) -> Mask:
        kept = np.ones(len(labels), dtype=bool)
        if self.sources:
            kept &= np.isin(labels["source"], [SOURCES.index(each) for each in self.sources])
        if self.min_confidence is not None:
            kept &= labels["confidence"] >= self.min_confidence
        if self.max_confidence is not None:
            kept &= labels["confidence"] <= self.max_confidence
        if self.class_id is not None:
            kept &= labels["class_id"] == self.class_id
        if self.span is not None:
            kept &= (labels["row"] >= self.span.start) & (labels["row"] < self.span.stop)
        if self.rows is not None:
            kept &= np.isin(labels["row"], np.array(self.rows, dtype=np.int32))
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
    ruled = guesses.ruled_classes(session, project_id, first, last)
    places = np.flatnonzero(ruled)
    _lay_over(labels, places, ruled[places], SOURCES.index(Source.RULE))
    rows, class_ids, is_human = given_labels(session, project_id, first, last).T
    sources = np.where(is_human, SOURCES.index(Source.HUMAN), SOURCES.index(Source.IMPORTED))
    _lay_over(labels, rows - first, class_ids, sources)
    return labels


def _lay_over(labels: Labels, places: ArrayLike, class_ids: ArrayLike, sources: ArrayLike) -> None:
    # Nobody sees the model's label of these, or when that changed.
    values = {"class_id": class_ids, "source": sources, "confidence": 1, "changed": 0}
    for name, value in values.items():
        labels[name][np.asarray(places)] = value


def read_extent(session: Session, project: Project, wanted: LabelFilter) -> Labels:
    """The current labels of all rows that may match."""
    rows = wanted.extent(project)
    if not rows:
        return np.empty(0, dtype=LABEL)
    return read(session, project.id, project.prediction_set_id, rows[0], rows[-1])


def by_model(labels: Labels) -> Mask:
    return LabelFilter([Source.PREDICTED, Source.SELF_LABELED]).matches(labels)


def touched_since(session: Session, project: Project, round: int, labels: Labels) -> Mask:
    """The rows that people or files may have changed, or added, since that round began."""
    rows, (first, last) = labels["row"], labels["row"][[0, -1]].tolist()
    if project.recounted_round >= round:
        return np.ones(len(rows), dtype=bool)
    entries = session.scalars(
        select(Answer.row)
        .outerjoin(Import, Import.id == Answer.import_id)
        .where(Answer.project_id == project.id, Answer.row.between(first, last), IN_FORCE)
        .where(func.coalesce(Import.round, Answer.round) >= round)
    )
    appends = select(func.min(Import.first_row)).filter_by(project_id=project.id)
    first_new = session.scalar(appends.where(Import.round >= round)) or last + 1
    return np.asarray(np.isin(rows, entries.all()) | (rows >= first_new))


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


def answered(session: Session, project: Project) -> NDArray[np.int64]:
    """Row, class id and edition of each label that a person gave, shape (n, 3).

    One cannot judge a guess of a class that came into use in a later edition.
    """
    query = select(RowLabel.row, RowLabel.class_id, RowLabel.edition)
    query = query.filter_by(project_id=project.id, source=Source.HUMAN)
    return _array(session.connection().execute(query), 3)


def _array(records: Iterable[Iterable[int]], width: int) -> NDArray[np.int64]:
    return np.fromiter(chain.from_iterable(records), dtype=np.int64).reshape(-1, width)
