"""How far people have checked the labels that they gave."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from rowcall.db.models import Project, RowLabel
from rowcall.domain.nouns import Source, Standing
from rowcall.services.stores.classes import Classes


def of(session: Session, project: Project, rows: Collection[int]) -> dict[int, Standing]:
    """Also of rows with no label, or a file's."""
    edition = Classes(session, project.id).current_edition
    found = _read(session, project, edition, RowLabel.row.in_(rows))
    return {row: found.get(row, Standing.UNVERIFIED) for row in rows}


def unless_single(session: Session, project: Project) -> dict[int, Standing]:
    """Of all answered rows, except the many that have just one answer."""
    edition = Classes(session, project.id).current_edition
    is_other = (RowLabel.standing != Standing.SINGLE.value) | (RowLabel.edition < edition)
    return _read(session, project, edition, (RowLabel.source == Source.HUMAN) & is_other)


def _read(
    session: Session, project: Project, edition: int, condition: ColumnElement[bool]
) -> dict[int, Standing]:
    query = select(RowLabel.row, RowLabel.standing, RowLabel.edition)
    found = session.connection().execute(query.filter_by(project_id=project.id).where(condition))
    return {
        row: Standing(standing) if own >= edition else Standing.UNVERIFIED
        for row, standing, own in found
    }
