"""A project's classes."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from app.db.models import LabelClass
from app.domain.classes import class_key
from app.domain.errors import InvalidInput, listed

_CLASSES = (
    select(LabelClass.id, LabelClass.name, LabelClass.description)
    .where(LabelClass.project_id == bindparam("project_id"))
    .order_by(LabelClass.position)
)


@dataclass(frozen=True)
class ClassInfo:
    id: int
    name: str
    description: str


class Classes:
    """The classes in the order that people see, with ways to look one up."""

    def __init__(self, session: Session, project_id: int) -> None:
        found = session.connection().execute(_CLASSES, {"project_id": project_id})
        self.active = [ClassInfo(*record) for record in found]
        self.names = {each.id: each.name for each in self.active}
        self.ids = {class_key(each.name): each.id for each in self.active}

    def id_of(self, label: str) -> int:
        if class_key(label) not in self.ids:
            known = listed(each.name for each in self.active)
            raise InvalidInput(f"{listed([label])} is not a class. The classes are {known}.")
        return self.ids[class_key(label)]


def append_classes(session: Session, project_id: int, names: Iterable[str]) -> None:
    taken = len(Classes(session, project_id).names)
    session.add_all(
        LabelClass(project_id=project_id, position=position, name=name)
        for position, name in enumerate(names, taken)
    )
    session.flush()
