"""Looking through a project's rows."""

from enum import StrEnum
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import select

from rowcall.db.models import RowLabel
from rowcall.domain.nouns import Source
from rowcall.domain.project_settings import ClassName
from rowcall.domain.texts import MAX_ID, Storable
from rowcall.services.access import Access, Right
from rowcall.services.results import file_labels, search
from rowcall.services.results.filters import ABOUT_IMPORT, ABOUT_WRONG, Filters
from rowcall.services.stores import cells, labels
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.labels import Labels

Share = Annotated[float, Field(ge=0, le=1)]


class Order(StrEnum):
    ROW = "row"
    LEAST_SURE = "confidence"
    SUREST = "-confidence"


class RowQuery(BaseModel):
    search: Storable = Field("", max_length=1000, description="Text in any cell, in any case")
    label: ClassName | None = None
    source: Source | None = None
    min_confidence: Share | None = None
    max_confidence: Share | None = None
    import_id: int | None = Field(None, alias="import", ge=1, le=MAX_ID, description=ABOUT_IMPORT)
    wrong_file_labels: bool = Field(False, description=ABOUT_WRONG)
    sort: Order = Order.ROW
    offset: int = Field(0, ge=0, le=MAX_ID)
    limit: int = Field(50, ge=1, le=1000)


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
    total: int | None = Field(description="Null while a search has not reached its last match")
    next_offset: int | None


def find(access: Access, query: RowQuery) -> FoundRows:
    access.require(Right.PULL)
    session, project = access.session, access.project
    wanted = _filters(query).look_up(access)
    every = labels.read_extent(session, project, wanted)
    rows = _in_order(every, wanted.matches(every), query.sort)
    end, total = query.offset + query.limit, len(rows)
    if text := query.search.strip():
        found = search.first_matches(session, project, text, rows, end + 1)
        rows, total = np.array(found, dtype=np.int32), len(found)
    has_more = total > end
    return FoundRows(
        items=_with_cells(access, every[rows[query.offset : end] - wanted.extent(project).start]),
        total=None if text and has_more else total,
        next_offset=end if has_more else None,
    )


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


def _filters(query: RowQuery) -> Filters:
    return Filters(
        sources=[query.source] if query.source else [],
        min_confidence=query.min_confidence,
        max_confidence=query.max_confidence,
        label=query.label,
        import_id=query.import_id,
        wrong_file_labels=query.wrong_file_labels,
    )


def _in_order(every: Labels, kept: Labels, order: Order) -> Labels:
    rows = every["row"][kept]
    if order == Order.ROW:
        return rows
    # Confidences have four decimals, and NumPy sorts 16-bit keys in linear time.
    keys = np.rint(np.nan_to_num(every["confidence"][kept]) * 10_000).astype(np.int16)
    return rows[np.argsort(keys if order == Order.LEAST_SURE else -keys, kind="stable")]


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
