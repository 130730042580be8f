"""Which rows the queue has given to whom. An annotator sees no others."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache

from sqlalchemy import Executable, exists, or_, select, update
from sqlalchemy.orm import Session

from rowcall.db.models import Handout, Lease, Membership, QueueRow
from rowcall.db.upsert import insert_for
from rowcall.domain.nouns import AskReason
from rowcall.services.access import Access, Right


def record(session: Session, leases: Sequence[Mapping[str, object]]) -> None:
    connection = session.connection()
    connection.execute(_upsert(connection.dialect.name), leases)


def reason_for(access: Access, row: int) -> AskReason | None:
    """Why the queue last gave the row to the caller, if it ever did."""
    handout = access.session.get(Handout, (access.project.id, access.caller.id, row))
    return handout.reason if handout else None


def spend_looks(access: Access, rows: Collection[int]) -> set[int]:
    """Those of the rows that the caller was given for a second look and has not answered since.

    A late answer is still the look, as long as the row waits for one.
    """
    if not rows:
        return set()
    own = update(Handout).filter_by(
        project_id=access.project.id, user_id=access.caller.id, reason=AskReason.SECOND_LOOK
    )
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
    return set(session.scalars(given.where(Handout.row.in_(rows))))


def may_see(access: Access, row: int) -> bool:
    return row in visible(access.session, access.membership, [row])


@cache
def _upsert(dialect: str) -> Executable:
    statement = insert_for(dialect, Handout)
    upsert: Executable = statement.on_conflict_do_update(
        index_elements=["project_id", "user_id", "row"], set_={"reason": statement.excluded.reason}
    )
    return upsert
