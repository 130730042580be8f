"""The labels that the last review doubts."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import orjson
from sqlalchemy import delete, text
from sqlalchemy.orm import Session

from rowcall.db.models import Doubt
from rowcall.domain.texts import MAX_ID

# One parameter for them all, since binding each record by itself holds the write lock far longer.
_INSERT = (
    'INSERT INTO doubts (project_id, "row", doubted_class_id, suggested_class_id, confidence) '
    "SELECT :project, CAST({} AS integer), CAST({} AS integer), CAST({} AS integer), "
    "CAST({} AS double precision) FROM {}"
)
_INSERTS = {
    "sqlite": _INSERT.format(
        *(f"json_extract(value, '$[{place}]')" for place in range(4)), "json_each(:found)"
    ),
    "postgresql": _INSERT.format(
        *(f"value ->> {place}" for place in range(4)), "jsonb_array_elements(CAST(:found AS jsonb))"
    ),
}

Found = tuple[int, int, int, float]
"""A row, its doubted class id, the suggested one, and the confidence in that."""


class Part(NamedTuple):
    """All the doubts of some consecutive rows."""

    first_row: int
    last_row: int
    found: list[Found]


def in_parts(found: Iterable[Found], size: int) -> Iterator[Part]:
    """They cover every row between them, and each can be stored in a transaction of its own."""
    by_row, first = sorted(found), 1
    for start in range(0, max(len(by_row), 1), size):
        some = by_row[start : start + size]
        last = some[-1][0] if start + size < len(by_row) else MAX_ID
        yield Part(first, last, some)
        first = last + 1


def replace(session: Session, project_id: int, part: Part) -> None:
    connection = session.connection()
    old = delete(Doubt).filter_by(project_id=project_id)
    connection.execute(old.where(Doubt.row.between(part.first_row, part.last_row)))
    given = {"project": project_id, "found": orjson.dumps(part.found).decode()}
    connection.execute(text(_INSERTS[connection.dialect.name]), given)
