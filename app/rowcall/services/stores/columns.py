"""What is known about a project's columns."""

from rowcall.db.models import Project
from rowcall.domain.columns import Column


def all_columns(project: Project) -> list[Column]:
    """Empty until the first import is done."""
    return [Column.model_validate(each) for each in project.columns]


def features(project: Project) -> list[Column]:
    """The columns that the model learns from."""
    special = (project.label_column, project.id_column)
    return [each for each in all_columns(project) if each.included and each.name not in special]


def column_named(name: str, names: list[str]) -> str:
    """Its own spelling if it is among `names`. A browser sends every line break as CRLF."""
    alike = (each for each in names if each.splitlines() == name.splitlines())
    return name if name in names else next(alike, name)
