"""Finding a rule's rows. That reads the whole table, so it is done outside any transaction."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from rowcall.db.database import Database
from rowcall.db.models import GuessSource, Project
from rowcall.domain.conditions import Condition
from rowcall.domain.errors import Conflict
from rowcall.domain.nouns import GuessKind
from rowcall.services.access import Access, Right
from rowcall.services.stores import cells, derived, removals
from rowcall.services.stores.columns import all_columns
from rowcall.tables import conditions

_READING = {"name", "kind", "decimal_comma", "date_format"}


class Example(BaseModel):
    row: int
    cells: dict[str, str]


def reading(project: Project, rule: GuessSource) -> list[dict[str, Any]]:
    """All that decides, besides the cells, which rows meet its conditions."""
    names = {each["column"] for each in rule.conditions}
    own = (each for each in project.columns if each["name"] in names)
    return [{field: each.get(field) for field in _READING} for each in own]


def unsaved(access: Access, wanted: Sequence[Condition]) -> GuessSource:
    """Without its class, which is enough to find its rows."""
    access.require(Right.MANAGE)
    cells.check_rows(access.project, [])
    conditions.check(wanted, all_columns(access.project))
    given = [each.model_dump(exclude_none=True) for each in wanted]
    rule = GuessSource(kind=GuessKind.RULE, conditions=given)
    rule.project_id, rule.read_as = access.project.id, reading(access.project, rule)
    return rule


def rows_of(
    database: Database, project: Project, rules: Sequence[GuessSource]
) -> list[NDArray[np.int32]]:
    """For each rule, those that it has not seen."""
    return [each["row"] for each in derived.of_rules(database, project, rules)]


def require_same_rows(access: Access, before: Project) -> None:
    if removals.any_since(access.session, before):
        raise Conflict("An import was undone while its rows were being read. Try again.")


def examples(access: Access, rows: NDArray[np.int32], count: int) -> list[Example]:
    """From all over the table, since its top may not be like the rest."""
    chosen = rows[np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)]
    found = cells.read_rows(access.session, access.project, chosen.tolist())
    return [Example(row=row, cells=texts) for row, texts in found.items()]
