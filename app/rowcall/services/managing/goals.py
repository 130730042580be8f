"""The choice between labeling every row and finding the rows of one class."""

from rowcall.domain.audit import USUAL_RECALL
from rowcall.domain.errors import InvalidInput, listed
from rowcall.domain.project_settings import Find
from rowcall.services import progress
from rowcall.services.access import Access
from rowcall.services.managing import imports
from rowcall.services.stores import audits
from rowcall.services.stores.classes import Classes


def current(access: Access, classes: Classes) -> Find | None:
    if classes.sought is None:
        return None
    return Find.of(classes.names[classes.sought], access.project.target_recall)


def suggested(access: Access, classes: Classes) -> str | None:
    """The class that seems rare, in a project that labels every row."""
    rare = access.project.rare_class_id
    is_in_use = any(each.id == rare for each in classes.active)
    return classes.names[rare] if rare and is_in_use and not access.project.finds else None


def choose(access: Access, find: Find | None) -> None:
    """With only another recall, the same audits go on."""
    session, project = access.session, access.project
    classes = Classes(session, project.id)
    sought = _class_of(access, classes, find) if find else None
    recall = find.recall if find else USUAL_RECALL
    if (sought, recall) == (classes.sought, project.target_recall):
        return
    project.stopped_rows = 0
    if sought != classes.sought:
        goal = f"finding {listed([classes.names[sought]])}" if sought else "labeling every row"
        audits.void(session, project, f"The goal was changed to {goal}.")
        audits.forget_request(project)
    project.sought_class_id, project.target_recall = sought, recall
    if project.row_count:  # Or else the import asks for the first round.
        progress.mark_changed(session, project)


def _class_of(access: Access, classes: Classes, find: Find) -> int:
    try:
        return classes.id_of(find.name)
    except InvalidInput as error:
        may_grow = any(each.adds_classes for each in imports.pending(access))
        later = " The file is still being read, and may bring more." if may_grow else ""
        raise InvalidInput(f"find: {error}{later}") from error
