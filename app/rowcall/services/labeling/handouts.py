"""Which rows the queue has given to whom. An annotator sees no others."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Annotated

from pydantic import Field
from sqlalchemy import Executable, delete, exists, or_, select, update
from sqlalchemy.orm import Session

from rowcall.db.models import Handout, Lease, Membership, QueueRow
from rowcall.db.upsert import insert_for
from rowcall.domain.errors import InvalidInput
from rowcall.domain.nouns import AskReason
from rowcall.domain.texts import MAX_ID
from rowcall.services.access import Access, Right
from rowcall.services.stores import cells, removals

ABOUT_AS_OF = "Send it back with an answer, so that it cannot reach a later row of the same number"
AsOf = Annotated[int | None, Field(ge=0, le=MAX_ID, description="As it came with the row")]


def record(session: Session, leases: Sequence[Mapping[str, object]]) -> None:
    connection = session.connection()
    connection.execute(_upsert(connection.dialect.name), leases)


def reason_for(access: Access, row: int) -> AskReason | None:
    """Why the queue last gave the row to the caller, if it ever did."""
    handout = access.session.get(Handout, (access.project.id, access.caller.id, row))
    return handout.reason if handout and not handout.is_void else None


def require_rows(access: Access, seen: Iterable[tuple[int, int | None]]) -> None:
    """That each row exists, and is the one that the caller saw `as_of` that generation.

    Without a generation, it is taken to be the row that the queue last gave them.
    """
    session, project, by_time = access.session, access.project, defaultdict(set)
    for row, as_of in seen:
        by_time[as_of].add(row)
    for as_of, rows in by_time.items() if removals.latest(session, project.id) else ():
        if as_of is None:
            void = select(Handout.row).filter_by(**_own(access), is_void=True)
            gone = rows.intersection(session.scalars(void))
            fix = " To answer the row that has its number now, first release your leases."
        else:
            first, fix = removals.first_row_since(session, project.id, as_of), ""
            gone = {row for row in rows if first and row >= first}
        if gone:
            raise InvalidInput(
                f"An owner has undone the import that added row {min(gone)} as you saw it.{fix}"
            )
    cells.check_rows(project, chain.from_iterable(by_time.values()))


def forget_void(access: Access) -> None:
    access.session.execute(delete(Handout).filter_by(**_own(access), is_void=True))


def _own(access: Access) -> dict[str, int]:
    return {"project_id": access.project.id, "user_id": access.caller.id}


def spend_looks(access: Access, rows: Collection[int]) -> set[int]:
    """Those of the rows that the caller was given for a second look and has not answered since.

    A late answer is still the look, as long as the row waits for one.
    """
    if not rows:
        return set()
    own = update(Handout).filter_by(**_own(access), reason=AskReason.SECOND_LOOK)
    is_waiting = or_(
        *(
            exists().where(each.project_id == Handout.project_id, each.row == Handout.row)
            for each in (QueueRow, Lease)
        )
    )
    spent = own.where(Handout.row.in_(rows), is_waiting).values(reason=AskReason.UNASKED)
    return set(access.session.connection().scalars(spent.returning(Handout.row)))


def visible(session: Session, member: Membership, rows: Collection[int]) -> set[int]:
    """Those of the rows whose cells the member may see."""
    if member.role in Right.PULL.value:
        return set(rows)
    given = select(Handout.row).filter_by(project_id=member.project_id, user_id=member.user_id)
    return set(session.scalars(given.where(Handout.row.in_(rows), ~Handout.is_void)))


def may_see(access: Access, row: int) -> bool:
    return row in visible(access.session, access.membership, [row])


@cache
def _upsert(dialect: str) -> Executable:
    statement = insert_for(dialect, Handout)
    upsert: Executable = statement.on_conflict_do_update(
        index_elements=["project_id", "user_id", "row"],
        set_={"reason": statement.excluded.reason, "is_void": False},
    )
    return upsert
