"""Rows that went when their import was undone. Later rows get their numbers.

So whatever was read of a row holds only as of the project's `generation` at that time.
"""

from sqlalchemy import bindparam, func, select
from sqlalchemy.orm import Session

from rowcall.db.models import Import, ImportState, Project
from rowcall.db.parameters import PROJECT

_REMOVALS = select(Import).where(
    Import.project_id == PROJECT, Import.state == ImportState.UNDONE, Import.first_row.is_not(None)
)
_LATEST = _REMOVALS.with_only_columns(func.max(Import.undone_generation))
_FIRST_ROW = _REMOVALS.with_only_columns(func.min(Import.first_row)).where(
    Import.undone_generation > bindparam("generation")
)


def latest(session: Session, project_id: int) -> int:
    """The generation that the last removal began, or 0 if there was none."""
    return session.connection().scalar(_LATEST, {"project": project_id}) or 0


def first_row_since(session: Session, project_id: int, generation: int) -> int | None:
    """From this row on, a number no longer means the row that it did in that generation."""
    given = {"project": project_id, "generation": generation}
    first: int | None = session.connection().scalar(_FIRST_ROW, given)
    return first


def any_since(session: Session, before: Project) -> bool:
    return latest(session, before.id) > before.generation


def vacant_rows(session: Session, project: Project, round: int) -> range:
    """The numbers that may have had a row in that round, and have none now."""
    undone = session.scalars(_REMOVALS.where(Import.round >= round), {"project": project.id})
    return range(project.row_count + 1, max((each.rows.stop for each in undone), default=0))
