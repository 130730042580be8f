"""Adding, listing, resuming and deleting rules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from sqlalchemy import delete, select

from rowcall.db.database import Database
from rowcall.db.models import GuessSource, Lease, QueueRow
from rowcall.domain.errors import Conflict, InvalidInput, NotFound, listed
from rowcall.domain.nouns import AskReason
from rowcall.domain.rules import MAX_RULES, NewRule
from rowcall.services.access import Access, Right, open_project
from rowcall.services.people.credentials import Caller
from rowcall.services.rules import effects, matching, tallies
from rowcall.services.rules.tallies import Tally
from rowcall.services.stores import derived, guesses
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import all_columns
from rowcall.tables import conditions

_MOST_PASSES = 20
_MODELS_CHOICE = (AskReason.START, AskReason.DOUBT, AskReason.SEARCH)


class Rule(BaseModel):
    id: int
    conditions: list[dict[str, Any]]
    label: str
    rows: int = Field(description="That meet its conditions")
    overridden: int = Field(description="Of those, also covered by a newer rule in force")
    agreed: int = Field(description="Of the others, those that people gave its class")
    contradicted: int = Field(description="And those that people gave another")
    suspended: bool = Field(description="Answers mostly contradicted it, so it labels no row")
    problem: str | None = Field(description="Why it cannot cover any row")
    created_at: float


def list_rules(access: Access) -> list[Rule]:
    """Oldest first."""
    access.require(Right.PULL)
    classes = Classes(access.session, access.project.id)
    found = tallies.count(access.session, access.project)
    return [_described(access, each, classes) for each in found]


def get(access: Access, rule_id: int) -> Rule:
    access.require(Right.PULL)
    return _described(access, _tally(access, rule_id), Classes(access.session, access.project.id))


def add(database: Database, caller: Caller, project_id: int, new: NewRule) -> tuple[int, bool]:
    """Returns its id, and whether it is new. A further pass reads the rows that came meanwhile."""
    with database.read() as session:
        access = open_project(session, caller, project_id)
        before, rule = access.project, _checked(access, new, Classes(session, project_id))
    if rule.id:
        return rule.id, False
    found = []
    for _ in range(_MOST_PASSES):
        found += matching.rows_of(database, before, [rule])
        with database.write() as session:
            access, read_as = open_project(session, caller, project_id), rule.read_as
            matching.require_same_rows(access, before)
            rule = _checked(access, new, Classes(session, project_id))
            if rule.id:
                return rule.id, False
            if rule.read_as != read_as:
                raise Conflict("The kind of one of its columns was changed just now. Try again.")
            rule.derived_rows, before = before.row_count, access.project
            if rule.derived_rows == before.row_count:
                _store(access, rule, np.concatenate(found))
                return rule.id, True
    raise Conflict("Rows are being appended faster than the rule can read them. Try again.")


def remove(access: Access, rule_id: int) -> None:
    access.require_to_change(Right.MANAGE)
    rule = _find(access, rule_id)
    with effects.changing(access.session, access.project, rule, "deleted"):
        access.session.delete(rule)


def resume(access: Access, rule_id: int) -> None:
    """The answers that have contradicted it so far no longer count against it."""
    access.require_to_change(Right.MANAGE)
    if (rule := _find(access, rule_id)).is_suspended:
        rule.excused, rule.round = _tally(access, rule_id).contradicted, access.project.round
        with effects.changing(access.session, access.project, rule, "resumed"):
            rule.is_suspended = False


def same_as(access: Access, rule: GuessSource, classes: Classes) -> GuessSource | None:
    """The stored rule that it repeats, unless a newer one gave any of its rows another class."""
    session, project, wanted = access.session, access.project, set(derived.conditions_of(rule))
    for other in reversed(tallies.rules_of(session, project)):
        is_alike = classes.counts_as.get(other.class_id or 0) == rule.class_id
        if is_alike and set(derived.conditions_of(other)) == wanted:
            rows = guesses.read(session, other, classes, 1, project.row_count)["row"]
            holds = (effects.ruled(session, project)[rows - 1] == rule.class_id).all()
            return other if holds or other.is_suspended else None
    return None


def _checked(access: Access, new: NewRule, classes: Classes) -> GuessSource:
    """It has an id if it is stored already."""
    access.require_to_change(Right.MANAGE)
    rule = matching.unsaved(access, new.conditions)
    rule.class_id = classes.id_of(new.label)
    if stored := same_as(access, rule, classes):
        return stored
    if len(tallies.rules_of(access.session, access.project)) >= MAX_RULES:
        raise Conflict(f"A project has at most {MAX_RULES} rules. Delete one first.")
    return rule


def _store(access: Access, rule: GuessSource, rows: NDArray[np.int32]) -> None:
    session, project = access.session, access.project
    rule.round = project.round
    session.add(rule)
    session.flush()
    with effects.changing(session, project, rule, "added"):
        guesses.write(session, rule, guesses.of(rows, rule.class_id or 0))
    if rule.class_id != Classes(session, project.id).sought:  # Only a person finds a row.
        _stop_asking(access, rows)


def _stop_asking(access: Access, rows: NDArray[np.int32]) -> None:
    """The model chose these rows before it knew the rule. A row that is being read stays."""
    session, project_id = access.session, access.project.id
    leases = select(Lease.user_id, Lease.row).filter_by(project_id=project_id)
    being_read = dict(session.execute(leases.order_by(Lease.position.desc())).all()).values()
    for model in (QueueRow, Lease):
        chosen = (
            model.project_id == project_id,
            model.reason.in_(_MODELS_CHOICE),
        )
        asked = np.setdiff1d(session.scalars(select(model.row).where(*chosen)).all(), [*being_read])
        needless = asked[np.isin(asked, rows)].tolist()
        session.execute(delete(model).where(*chosen, model.row.in_(needless)))


def _find(access: Access, rule_id: int) -> GuessSource:
    for rule in tallies.rules_of(access.session, access.project):
        if rule.id == rule_id:
            return rule
    raise NotFound(f"This project has no rule {rule_id}.")


def _tally(access: Access, rule_id: int) -> Tally:
    rule = _find(access, rule_id)
    return next(each for each in tallies.count(access.session, access.project) if each.rule is rule)


def _described(access: Access, tally: Tally, classes: Classes) -> Rule:
    rule, problem = tally.rule, None
    label = classes.names[rule.class_id or 0]
    if rule.class_id not in classes.counts_as:
        problem = f"The class {listed([label])} is retired."
    elif not tally.rows:
        try:
            conditions.check(derived.conditions_of(rule), all_columns(access.project))
        except InvalidInput as error:
            problem = str(error)
    return Rule(
        id=rule.id,
        conditions=rule.conditions,
        label=label,
        rows=tally.rows,
        overridden=tally.overridden,
        agreed=tally.agreed,
        contradicted=tally.contradicted,
        suspended=rule.is_suspended,
        problem=problem,
        created_at=rule.created_at,
    )
