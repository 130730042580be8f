"""What is known about a project's columns."""

from typing import NamedTuple

from rowcall.db.models import Project
from rowcall.domain.columns import Column
from rowcall.domain.errors import InvalidInput, listed
from rowcall.domain.project_settings import ProjectSettings


class Special(NamedTuple):
    """The columns that the model never learns from."""

    label_column: str | None
    id_column: str | None
    suggestion_column: str | None
    suggestion_confidence_column: str | None

    @classmethod
    def of(cls, holder: Project | ProjectSettings) -> Special:
        return cls(*(getattr(holder, role) for role in cls._fields))

    @property
    def names(self) -> list[str]:
        return [name for name in self if name is not None]

    @property
    def suggesting(self) -> list[str]:
        return [name for name in self[2:] if name is not None]

    def require_distinct(self) -> None:
        if self.suggestion_confidence_column is not None and self.suggestion_column is None:
            raise InvalidInput("A column of confidences needs a column of suggestions.")
        for name in self.names:
            roles = [f"`{role}`" for role, own in self._asdict().items() if own == name]
            if len(roles) > 1:
                raise InvalidInput(
                    f"{' and '.join(roles)} must be different columns, not both {listed([name])}."
                )


def all_columns(project: Project) -> list[Column]:
    """Empty until the first import is done."""
    return [Column.model_validate(each) for each in project.columns]


def features(project: Project) -> list[Column]:
    """The columns that the model learns from."""
    special = Special.of(project)
    return [each for each in all_columns(project) if each.included and each.name not in special]


def with_guesses(project: Project) -> list[str]:
    """Nobody who labels a row sees these."""
    return Special.of(project).suggesting + project.former_suggestion_columns


def with_labels_or_guesses(project: Project) -> list[str]:
    """These say what a row's label may be. A later file may lack them, or differ in them."""
    return [name for name in (project.label_column, *with_guesses(project)) if name is not None]


def column_named(name: str, names: list[str]) -> str:
    """Its own spelling if it is among `names`. A browser sends every line break as CRLF."""
    alike = (each for each in names if each.splitlines() == name.splitlines())
    return name if name in names else next(alike, name)
