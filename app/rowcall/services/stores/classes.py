"""A project's classes."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from rowcall.db.models import LabelClass
from rowcall.db.parameters import PROJECT
from rowcall.domain.classes import class_key
from rowcall.domain.errors import InvalidInput, listed

_CLASSES = (
    select(
        LabelClass.id,
        LabelClass.name,
        LabelClass.description,
        LabelClass.retired,
        LabelClass.merged_into,
    )
    .where(LabelClass.project_id == PROJECT)
    .order_by(LabelClass.position)
)


@dataclass(frozen=True)
class ClassInfo:
    id: int
    name: str
    description: str
    retired: bool
    merged_into: int | None


class Classes:
    """The classes in the order that people see. Merged and retired ones stay, for the log."""

    def __init__(self, session: Session, project_id: int) -> None:
        found = session.connection().execute(_CLASSES, {"project": project_id})
        self.all = {record.id: ClassInfo(*record) for record in found}
        heirs = {each.id: self.all[each.merged_into or each.id] for each in self.all.values()}
        self.active = [each for each in self.all.values() if not (each.retired or each.merged_into)]
        self.names = {old: heir.name for old, heir in heirs.items()}
        self.counts_as = {old: heir.id for old, heir in heirs.items() if not heir.retired}
        """What an answer of each class means today. Retired classes are missing."""
        # An answer that was on its way during a merge is still good.
        self.ids = {class_key(self.all[old].name): new for old, new in self.counts_as.items()}
        self.ids |= {class_key(each.name): each.id for each in self.active}

    def id_of(self, label: str) -> int:
        if class_key(label) not in self.ids:
            known = listed(each.name for each in self.active)
            raise InvalidInput(f"{listed([label])} is not a class. The classes are {known}.")
        return self.ids[class_key(label)]


def append_classes(session: Session, project_id: int, names: Iterable[str]) -> list[LabelClass]:
    taken = len(Classes(session, project_id).all)
    added = [
        LabelClass(project_id=project_id, position=position, name=name)
        for position, name in enumerate(names, taken)
    ]
    session.add_all(added)
    session.flush()
    return added
