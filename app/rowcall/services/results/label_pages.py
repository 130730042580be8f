"""Pulling labels a page at a time, all from one round."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import select

from rowcall.db.database import Database
from rowcall.db.models import PredictionSet, Project
from rowcall.domain.errors import Conflict, InvalidInput
from rowcall.domain.texts import MAX_ID
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.results.filters import Filters
from rowcall.services.stores import cells, labels, predictions, removals
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.labels import LabelFilter, Labels, Mask

MAX_PAGE = 10_000
_SCAN_ROWS = 131_072
_CURSOR = re.compile(r"([0-9]{1,10})-([0-9]{1,10})-([1-9][0-9]{0,8})")


@dataclass(frozen=True)
class Page:
    items: list[dict[str, Any]]
    removed: list[int] | None
    next_cursor: str | None
    round: int
    set_id: int | None
    version: str
    """Of the walk's start, so that a change during the walk shows at the next poll."""


def version(access: Access) -> str:
    """Changes whenever any label may have."""
    access.require(Right.PULL)
    set_id, revision, _ = _place(access, None)
    return _version(access.project, set_id, revision)


def read_page(
    access: Access, cursor: str | None, limit: int, filters: Filters, since: int | None
) -> Page:
    access.require(Right.PULL)
    set_id, revision, first = _place(access, cursor)
    round_number, wanted = _round_of(access, set_id), filters.look_up(access)
    found = _first_news(access, set_id, first, limit + 1, wanted, since)
    rows = [*found["row"].tolist(), *_vacant_rows(access, first, since)[: limit + 1 - len(found)]]
    next_cursor = f"{set_id or 0}-{revision}-{rows[limit]}" if len(rows) > limit else None
    found = found[:limit]
    is_in = wanted.matches(found)
    removed = found["row"][~is_in].tolist() + rows[len(found) : limit]
    return Page(
        _items(access, found[is_in]),
        removed if removed or (since is not None and wanted.is_set) else None,
        next_cursor,
        round_number,
        set_id,
        _version(access.project, set_id, revision),
    )


def hold(database: Database, set_id: int | None) -> bool:
    """Keep a round for the rest of a walk, or for a poll to compare with. False if it is gone."""
    return set_id is None or predictions.keep(database, set_id)


def _version(project: Project, set_id: int | None, revision: int) -> str:
    return f"{project.id}.{revision}.{set_id or 0}"


def _place(access: Access, cursor: str | None) -> tuple[int | None, int, int]:
    if not cursor:
        return (
            access.project.prediction_set_id,
            progress.revision(access.session, access.project),
            1,
        )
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


def _vacant_rows(access: Access, first: int, since: int | None) -> range:
    """From `first` on, those that an undone import has taken away since that round."""
    vacant = (
        range(0) if since is None else removals.vacant_rows(access.session, access.project, since)
    )
    return range(max(first, vacant.start), vacant.stop)


def _first_news(
    access: Access,
    set_id: int | None,
    first: int,
    count: int,
    wanted: LabelFilter,
    since: int | None,
) -> Labels:
    project, found, step = access.project, np.empty(0, dtype=labels.LABEL), count
    extent = wanted.extent(project)
    first = max(first, extent.start)
    while first in extent and len(found) < count:
        last = min(first + step, extent.stop) - 1
        block = labels.read(access.session, project.id, set_id, first, last)
        is_news = wanted.matches(block) if since is None else _changes(access, block, wanted, since)
        found = np.concatenate([found, block[is_news]])
        first, step = last + 1, _SCAN_ROWS
    return found[:count]


def _changes(access: Access, block: Labels, wanted: LabelFilter, since: int) -> Mask:
    """The rows that a client with that round's pull must add, update or remove.

    Where it cannot be known whether a row was in the filter then, the row is among them.
    """
    session, project = access.session, access.project
    is_in, is_relabeled = wanted.matches(block), block["changed"] > since
    is_touched = labels.touched_since(session, project, since, block)
    kept = select(PredictionSet.id).filter_by(project_id=project.id, round=since)
    kept = kept.where(PredictionSet.kept_until >= 0)
    if wanted.is_set and len(old_ids := session.scalars(kept).all()) == 1:
        old = labels.read(session, project.id, old_ids[0], *block["row"][[0, -1]].tolist())
        return np.asarray(is_touched | (is_in != wanted.matches(old)) | (is_in & is_relabeled))
    return np.asarray(
        is_touched | is_relabeled | (wanted.reads_confidence & labels.by_model(block))
    )


def _items(access: Access, found: Labels) -> list[dict[str, Any]]:
    items = labels.describe(found, Classes(access.session, access.project.id).names)
    if access.project.id_column:
        rows = found["row"].tolist()
        ids = cells.read_column(access.session, access.project, access.project.id_column, rows)
        for item, own_id in zip(items, ids, strict=True):
            item["id"] = own_id
    return items
