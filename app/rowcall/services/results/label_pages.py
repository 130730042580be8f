"""Pulling labels a page at a time, all from one round."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from rowcall.db.database import Database
from rowcall.db.models import PredictionSet, Project
from rowcall.domain.errors import Conflict, InvalidInput
from rowcall.domain.texts import MAX_ID
from rowcall.services.access import Access, Right
from rowcall.services.stores import cells, labels, predictions
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.labels import LabelFilter, Labels

MAX_PAGE = 10_000
_SCAN_ROWS = 131_072
_CURSOR = re.compile(r"([0-9]{1,10})-([0-9]{1,10})-([1-9][0-9]{0,8})")


@dataclass(frozen=True)
class Page:
    items: list[dict[str, Any]]
    next_cursor: str | None
    round: int
    set_id: int | None
    version: str
    """Of the walk's start, so that a change during the walk shows at the next poll."""


def version(access: Access) -> str:
    """Changes whenever any label may have."""
    access.require(Right.PULL)
    project = access.project
    return _version(project, project.prediction_set_id, project.revision)


def read_page(access: Access, cursor: str | None, limit: int, wanted: LabelFilter) -> Page:
    access.require(Right.PULL)
    set_id, revision, first = _place(access.project, cursor)
    round_number = _round_of(access, set_id)
    found = _first_matches(access, set_id, first, limit + 1, wanted)
    next_cursor = f"{set_id or 0}-{revision}-{found['row'][limit]}" if len(found) > limit else None
    return Page(
        _items(access, found[:limit]),
        next_cursor,
        round_number,
        set_id,
        _version(access.project, set_id, revision),
    )


def hold(database: Database, page: Page) -> bool:
    """Keep the page's round for the rest of the walk. False if it has just been pruned."""
    return not (page.next_cursor and page.set_id) or predictions.keep(database, page.set_id)


def _version(project: Project, set_id: int | None, revision: int) -> str:
    return f"{project.id}.{revision}.{set_id or 0}"


def _place(project: Project, cursor: str | None) -> tuple[int | None, int, int]:
    if not cursor:
        return project.prediction_set_id, project.revision, 1
    parts = _CURSOR.fullmatch(cursor)
    if parts is None or int(parts[1]) > MAX_ID:
        raise InvalidInput("This is not a cursor. Pass `next_cursor` exactly as it came.")
    return int(parts[1]) or None, int(parts[2]), int(parts[3])


def _round_of(access: Access, set_id: int | None) -> int:
    if set_id is None:
        return 0
    found = access.session.get(PredictionSet, set_id)
    if found is None or found.project_id != access.project.id or found.kept_until < 0:
        raise Conflict("This cursor has expired: it lasts ten minutes. Start again without one.")
    return found.round


def _first_matches(
    access: Access, set_id: int | None, first: int, count: int, wanted: LabelFilter
) -> Labels:
    project, found, step = access.project, np.empty(0, dtype=labels.LABEL), count
    while first <= project.row_count and len(found) < count:
        last = min(first + step - 1, project.row_count)
        block = labels.read(access.session, project.id, set_id, first, last)
        if wanted.since_round is not None:
            labels.add_peoples_changes(access.session, project, block)
        found = np.concatenate([found, block[wanted.matches(block)]])
        first, step = last + 1, _SCAN_ROWS
    return found[:count]


def _items(access: Access, found: Labels) -> list[dict[str, Any]]:
    items = labels.describe(found, Classes(access.session, access.project.id).names)
    if access.project.id_column:
        rows = found["row"].tolist()
        ids = cells.read_column(access.session, access.project, access.project.id_column, rows)
        for item, own_id in zip(items, ids, strict=True):
            item["id"] = own_id
    return items
