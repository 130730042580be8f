"""Looking through a project's rows."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from sqlalchemy import select

from rowcall.db.models import RowLabel
from rowcall.domain.conditions import from_where
from rowcall.domain.errors import InvalidInput
from rowcall.domain.nouns import Source
from rowcall.domain.project_settings import ClassName
from rowcall.domain.texts import MAX_ID, Storable
from rowcall.services.access import Access, Right
from rowcall.services.results import file_labels, search
from rowcall.services.results.filters import ABOUT_IMPORT, ABOUT_WRONG, Filters
from rowcall.services.stores import cells, labels, predictions
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import all_columns
from rowcall.services.stores.labels import Labels
from rowcall.tables import conditions

Places = NDArray[np.intp]
Share = Annotated[float, Field(ge=0, le=1)]


class Order(StrEnum):
    ROW = "row"
    LEAST_SURE = "confidence"
    SUREST = "-confidence"
    LIKELIEST = "likeliest"
    """To be of the class that is sought, as the model sees it."""


class RowFilter(BaseModel):
    where: str = Field("", description="A JSON list of conditions, as a rule has them")
    search: Storable = Field("", max_length=1000, description="Text in any cell, in any case")
    label: ClassName | None = None
    source: Source | None = None
    min_confidence: Share | None = None
    max_confidence: Share | None = None
    import_id: int | None = Field(None, alias="import", ge=1, le=MAX_ID, description=ABOUT_IMPORT)
    wrong_file_labels: bool = Field(False, description=ABOUT_WRONG)
    unanswered: bool = Field(False, description="Only rows that no person has labeled")
    offset: int = Field(0, ge=0, le=MAX_ID)
    limit: int = Field(50, ge=1, le=1000)

    def next_offset(self, total: int) -> int | None:
        end = self.offset + self.limit
        return end if end < total else None


class RowQuery(RowFilter):
    sort: Order = Order.ROW


class LabeledRow(BaseModel):
    row: int
    cells: dict[str, str]
    label: str | None
    source: Source | None
    confidence: float | None
    file_label: str | None = Field(description="Also once a person's label has taken its place")
    file_label_wrong: bool | None = Field(description="Null until a person has checked it")


class FoundRows(BaseModel):
    items: list[LabeledRow]
    total: int
    next_offset: int | None


def find(access: Access, query: RowQuery) -> FoundRows:
    every, places = matching(access, query)
    page = _in_order(access, every, places, query.sort)[query.offset :][: query.limit]
    return FoundRows(
        items=_with_cells(access, every[page]),
        total=len(places),
        next_offset=query.next_offset(len(places)),
    )


def matching(access: Access, query: RowFilter) -> tuple[Labels, Places]:
    """The labels of a range of rows, and the ascending places of those that pass the filter."""
    access.require(Right.PULL)
    session, project = access.session, access.project
    where, columns = from_where(query.where), all_columns(project)
    conditions.check(where, columns)
    wanted = _filters(query).look_up(access)
    every = labels.read_extent(session, project, wanted)
    is_kept = wanted.matches(every)
    if query.unanswered:
        is_kept &= ~labels.LabelFilter([Source.HUMAN]).matches(every)
    places = np.flatnonzero(is_kept)
    if text := query.search.strip():
        places = places[search.holding(session, project, text, every["row"][places])]
    if where and len(places):
        blocks = cells_of(access, every["row"][places], [each.column for each in where])
        places = places[np.concatenate([conditions.meets(each, where, columns) for each in blocks])]
    return every, places


def cells_of(access: Access, rows: NDArray[np.int32], names: list[str]) -> Iterator[pa.Table]:
    """These columns of the ascending rows, block by block. A block with none is not read."""
    step = cells.block_rows(access.project)
    for some in np.split(rows, np.flatnonzero(np.diff(rows // step)) + 1) if len(rows) else ():
        block = cells.read_range(access.session, access.project, int(some[0]), int(some[-1]))
        block = block.select(sorted(set(names)))
        yield block if len(some) == len(block) else block.take(some - some[0])


def get_row(access: Access, row: int) -> LabeledRow:
    access.require(Right.PULL)
    project = access.project
    cells.check_rows(project, [row])
    found = labels.read(access.session, project.id, project.prediction_set_id, row, row)
    return _with_cells(access, found)[0]


def ruled_rows(access: Access, rows: list[int]) -> set[int]:
    """Those of the rows whose label is an owner's ruling."""
    access.require(Right.PULL)
    query = select(RowLabel.row).filter_by(project_id=access.project.id, ruled=True)
    return set(access.session.scalars(query.where(RowLabel.row.in_(rows))))


def _filters(query: RowFilter) -> Filters:
    return Filters(
        sources=[query.source] if query.source else [],
        min_confidence=query.min_confidence,
        max_confidence=query.max_confidence,
        label=query.label,
        import_id=query.import_id,
        wrong_file_labels=query.wrong_file_labels,
    )


def _in_order(access: Access, every: Labels, places: Places, order: Order) -> Places:
    if order == Order.ROW:
        return places
    shares = _chances(access, every) if order == Order.LIKELIEST else every["confidence"]
    # Confidences have four decimals, and NumPy sorts 16-bit keys in linear time.
    keys = np.rint(np.nan_to_num(shares[places]) * 10_000).astype(np.int16)
    return np.asarray(
        places[np.argsort(keys if order == Order.LEAST_SURE else -keys, kind="stable")]
    )


def _chances(access: Access, every: Labels) -> NDArray[np.float64]:
    session, project = access.session, access.project
    if not (sought := Classes(session, project.id).sought):
        raise InvalidInput('The order "likeliest" needs the goal of finding a class (`find`).')
    if not len(every):
        return np.zeros(0)
    first, last = every["row"][[0, -1]].tolist()
    return predictions.read_chances(session, project.prediction_set_id, sought, first, last)


def _with_cells(access: Access, found: Labels) -> list[LabeledRow]:
    rows, names = found["row"].tolist(), Classes(access.session, access.project.id).names
    texts = cells.read_rows(access.session, access.project, rows)
    from_file = file_labels.beside(found, file_labels.checked(access, rows)).tolist()
    return [
        LabeledRow(
            **item,
            cells=texts[row],
            file_label=names.get(class_id),
            file_label_wrong=is_wrong if is_checked else None,
        )
        for item, (row, class_id, is_checked, is_wrong) in zip(
            labels.describe(found, names), from_file, strict=True
        )
    ]
