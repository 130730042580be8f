"""A project's named sources of suggestions. One of them may follow its suggestion column."""

from sqlalchemy.orm import Session

from rowcall.db.models import GuessSource, Project
from rowcall.domain.errors import Conflict, listed
from rowcall.domain.nouns import GuessKind
from rowcall.services.stores import guesses

MAX_SOURCES = 20
_MAX_NAME = 200


def column_name(project: Project) -> str | None:
    """That of the suggestion column's source."""
    return project.suggestion_column and project.suggestion_column[:_MAX_NAME]


def of_column(session: Session, project: Project) -> GuessSource | None:
    return next((each for each in _all(session, project) if each.derived_rows is not None), None)


def require_room(session: Session, project: Project, name: str) -> None:
    names = [each.name for each in _all(session, project)]
    if name not in names and len(names) >= MAX_SOURCES:
        raise Conflict(
            f"A project takes at most {MAX_SOURCES} sources of suggestions. "
            "Remove one, or send these under the name of one that it has."
        )


def named(session: Session, project: Project, name: str) -> GuessSource:
    require_room(session, project, name)
    return guesses.named(session, project, GuessKind.SUGGESTIONS, name)


def follow_column(session: Session, project: Project) -> None:
    """After the columns were chosen. The next round reads their cells."""
    if old := of_column(session, project):
        session.delete(old)
        session.flush()
    if name := column_name(project):
        if name in (each.name for each in _all(session, project)):
            raise Conflict(
                f"A source of suggestions is named {listed([name])} already, and the column's "
                "would take its place. Remove it first."
            )
        named(session, project, name).derived_rows = 0


def _all(session: Session, project: Project) -> list[GuessSource]:
    found = guesses.sources(session, project.id)
    return [each for each in found if each.kind == GuessKind.SUGGESTIONS]
