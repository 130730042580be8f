"""Changing a project's settings."""

from app.domain.project_settings import ProjectChanges
from app.services import progress
from app.services.access import Access, Right


def change(access: Access, changes: ProjectChanges) -> None:
    access.require(Right.MANAGE)
    project = access.project
    for name, value in changes.model_dump(exclude_unset=True).items():
        setattr(project, name, value)
    progress.mark_changed(project)
