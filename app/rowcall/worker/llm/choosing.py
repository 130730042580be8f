"""Which rows to ask an LLM about, and which answered rows to show it."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sqlalchemy import select
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import Project, QueueRow
from rowcall.domain.columns import Column, ColumnKind
from rowcall.services.llm import prompts
from rowcall.services.llm.prompts import Example
from rowcall.services.stores import audits, cells, labels, predictions, removals
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import all_columns
from rowcall.tables.frame import typed_frame

Digests = NDArray[np.int64]

_LATEST_ANSWERS = 1000
_CACHED_PROJECTS = 8
# Scripts without spaces count by the character. The colon gives every row at least one term.
_WORD = r"[\u0e00-\u0e7f\u3040-\u9fff]|[^\W\u0e00-\u0e7f\u3040-\u9fff]+|:"

_cached: dict[tuple[object, ...], Digests] = {}


class Question(NamedTuple):
    row: int
    content: str
    examples: list[Example]


def digests(database: Database, project: Project, columns: Sequence[str]) -> Digests:
    """Of what would be sent of each row. Replies are stored by it, so it must never change."""
    with database.read() as session:
        key = (database, project.id, removals.latest(session, project.id), *columns)
    known = _cached.pop(key, np.empty(0, dtype=np.int64))[: project.row_count]
    packed = b"".join(
        blake2b(each.encode(), digest_size=8).digest()
        for block in cells.scan(database, project, len(known) + 1, project.row_count)
        for each in prompts.contents(block, columns)
    )
    _cached[key] = found = np.append(known, np.frombuffer(packed, dtype="<i8"))
    for old in list(_cached)[:-_CACHED_PROJECTS]:
        _cached.pop(old, None)
    return found


def worth(session: Session, project: Project, first: int, last: int) -> NDArray[np.float64]:
    """How unsure the model is of each row or, in a search, how likely the row is to be sought.

    It is 0 only where no guess can change anything.
    """
    found = labels.read(session, project.id, project.prediction_set_id, first, last)
    is_open = labels.by_model(found) | (found["class_id"] == 0)
    for audit in audits.running(session, project):
        is_open &= (found["row"] < audit.first_row) | (found["row"] > audit.last_row)
    if sought := Classes(session, project.id).sought:
        urgency = predictions.read_chances(session, project.prediction_set_id, sought, first, last)
    else:
        urgency = 1 - np.nan_to_num(found["confidence"])
    return np.asarray(np.where(is_open, urgency + 0.001, 0))


def rows_to_ask(
    session: Session, project: Project, of_rows: Digests, asked: Digests, count: int
) -> list[int]:
    """By turns a queued row, whose answer will test the LLM, and the content of most worth."""
    worths = worth(session, project, 1, project.row_count) * ~np.isin(of_rows, asked)
    places = np.flatnonzero(worths)
    contents, firsts, content_of = np.unique(
        of_rows[places], return_index=True, return_inverse=True
    )
    # Ties stay in the order of their digests, which is a random one.
    best = np.argsort(-np.bincount(content_of, worths[places], len(contents)), kind="stable")
    chosen = (places[firsts[best[:count]]] + 1).tolist()
    queue = select(QueueRow.row).filter_by(project_id=project.id).order_by(QueueRow.rank)
    queued = [row for row in session.scalars(queue) if row <= len(worths) and worths[row - 1]]
    in_turn = filter(None, chain.from_iterable(zip_longest(chosen, queued)))
    return list({of_rows[row - 1]: row for row in in_turn}.values())[:count]


def questions(
    session: Session, project: Project, classes: Classes, columns: Sequence[str], rows: list[int]
) -> list[Question]:
    """Each with the answered rows most like it, the nearest last, and none of its own content."""
    answered = prompts.answered(session, project, classes, _LATEST_ANSWERS)
    table = prompts.read(session, project, [*rows, *answered])
    contents = prompts.contents(table, columns)
    examples = list(map(Example, contents[len(rows) :], answered.values(), strict=True))
    sent = [each for each in all_columns(project) if each.name in columns]
    found = []
    for row, own, alike in zip(rows, contents, _likeness(table, sent, len(rows)), strict=False):
        nearest = dict.fromkeys(examples[at] for at in np.argsort(-alike, kind="stable"))
        chosen = islice((each for each in nearest if each.content != own), prompts.EXAMPLES)
        found.append(Question(row, own, list(chosen)[::-1]))
    return found


def _likeness(table: pa.Table, columns: Sequence[Column], count: int) -> NDArray[np.float64]:
    """Of the first `count` rows to the others: by the ranks of numbers, and the rest by words."""
    likeness = np.zeros((count, len(table) - count))
    numbers = [each for each in columns if each.kind in (ColumnKind.NUMBER, ColumnKind.DATE)]
    for ranks in typed_frame(table, numbers).rank(pct=True).to_numpy(float).T:
        likeness += np.nan_to_num(1 - np.abs(ranks[:count, None] - ranks[count:]))
    if others := [each.name for each in columns if each not in numbers]:
        vectorizer = TfidfVectorizer(token_pattern=_WORD, sublinear_tf=True)
        words = vectorizer.fit_transform(prompts.contents(table, others))
        likeness += len(others) * (words[:count] @ words.T).toarray()[:, count:]
    return likeness
