"""The rules that one row suggests. It may be an audit's draw, so nothing here reads a label."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from rowcall.db.database import Database
from rowcall.domain.columns import Column, ColumnKind
from rowcall.domain.conditions import Condition
from rowcall.services.access import Access, Right, open_project
from rowcall.services.labeling import handouts
from rowcall.services.people.credentials import Caller
from rowcall.services.rules import matching
from rowcall.services.rules.matching import Example
from rowcall.services.stores import audits, cells
from rowcall.services.stores.columns import all_columns, with_labels_or_guesses

_MOST_COLUMNS = 6
_EXAMPLES = 3
_LONGEST_VALUE = 500
_SAMPLE_RUNS = 8
_RUN_ROWS = 500
_PARTY = re.compile("payee|merchant|vendor|supplier|counterparty|beneficiary|sender", re.IGNORECASE)


class Offer(BaseModel):
    column: str
    equals: str
    rows: int = Field(description="That have this value, with the row itself")
    examples: list[Example] = Field(description="Others of them, without labels and guesses")
    is_audited: bool = Field(description="Some are under an audit of accuracy, or certified")


def for_row(
    database: Database, caller: Caller, project_id: int, row: int, as_of: int | None
) -> list[Offer]:
    """The likeliest first. A value that no other row has, or that every row has, is left out."""
    with database.read() as session:
        access = open_project(session, caller, project_id)
        access.require(Right.MANAGE)
        handouts.require_rows(access, [(row, as_of)])
        before, wanted = access.project, _likely_conditions(access, row)
        rules = [matching.unsaved(access, [each]) for each in wanted]
    found = matching.rows_of(database, before, rules)
    with database.read() as session:
        access = open_project(session, caller, project_id)
        matching.require_same_rows(access, before)
        frozen = [(each.first_row, each.last_row) for each in audits.of_accuracy(session, before)]
        return [
            Offer(
                column=condition.column,
                equals=condition.value,
                rows=len(rows),
                examples=_blind(access, matching.examples(access, rows[rows != row], _EXAMPLES)),
                is_audited=any(((rows >= first) & (rows <= last)).any() for first, last in frozen),
            )
            for condition, rows in zip(wanted, found, strict=True)
            if 1 < len(rows) < before.row_count
        ]


def _likely_conditions(access: Access, row: int) -> list[Condition]:
    project, sample = access.project, _sample(access)
    own = cells.read_rows(access.session, project, [row])[row]
    usable = [
        each
        for each in all_columns(project)
        if each.name not in (project.id_column, *with_labels_or_guesses(project))
        and each.kind != ColumnKind.KEY
        if 0 < len(own[each.name].strip()) <= len(own[each.name]) <= _LONGEST_VALUE
        if "\0" not in own[each.name] + each.name
    ]
    usable.sort(key=lambda each: _promise(each, sample[each.name]), reverse=True)
    return [Condition(column=c.name, equals=own[c.name]) for c in usable[:_MOST_COLUMNS]]


def _promise(column: Column, sample: pa.ChunkedArray) -> tuple[int, ...]:
    """A column of names has words, and many values that each come again. Few titles say so."""
    counts = pc.value_counts(sample)
    repeated = counts.field("values").filter(pc.greater(counts.field("counts"), 1))
    with_letters = pc.sum(pc.match_substring_regex(repeated, r"\pL")).as_py() or 0
    is_worded = column.kind in (ColumnKind.CATEGORY, ColumnKind.TEXT)
    is_named = is_worded and 2 * with_letters >= len(repeated)
    is_party = is_named and bool(_PARTY.search(column.name))
    return len(counts) > 1, is_party, is_named, is_worded, len(repeated)


def _sample(access: Access) -> pa.Table:
    """Runs of rows from all over the table, or all of a small one."""
    count = access.project.row_count
    run = max(20, min(_RUN_ROWS, cells.BLOCK_CELLS // len(access.project.column_names)))
    return pa.concat_tables(
        cells.read_range(access.session, access.project, first, min(first + run - 1, count))
        for first in range(1, count + 1, max(run, int(np.ceil(count / _SAMPLE_RUNS))))
    )


def _blind(access: Access, examples: list[Example]) -> list[Example]:
    hidden = with_labels_or_guesses(access.project)
    for each in examples:
        each.cells = {name: "" if name in hidden else text for name, text in each.cells.items()}
    return examples
