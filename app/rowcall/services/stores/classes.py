"""A project's classes."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from rowcall.db.models import LabelClass, Project
from rowcall.db.parameters import PROJECT
from rowcall.domain.classes import class_key, label_in
from rowcall.domain.errors import InvalidInput, listed

_CLASSES = (
    select(
        LabelClass.id,
        LabelClass.name,
        LabelClass.description,
        LabelClass.retired,
        LabelClass.merged_into,
        LabelClass.former_names,
        LabelClass.edition,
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


class ClassIds(dict[str, int]):
    """By class key, along with what the owner said that other values in a file stand for."""

    def __init__(self, ids: Mapping[str, int], label_values: Mapping[str, str | None]) -> None:
        self.label_values = {class_key(value): label for value, label in label_values.items()}
        meant = {key: class_key(label) for key, label in self.label_values.items() if label}
        super().__init__({key: ids[label] for key, label in meant.items() if label in ids})
        self.update(ids)  # A class that is added under such a name takes it over.

    def keys_of(self, cells: Iterable[str]) -> list[str]:
        """Of the label in each of a file's cells. One with several stands for itself."""
        as_written, keys = {*self, *self.label_values}, []
        for cell in cells:
            with suppress(InvalidInput):
                cell = label_in(cell, as_written)
            keys.append(class_key(cell))
        return keys

    def without(self, class_ids: Collection[int]) -> ClassIds:
        kept = {key: class_id for key, class_id in self.items() if class_id not in class_ids}
        return ClassIds(kept, self.label_values)

    @classmethod
    def planned(cls, names: Iterable[str], label_values: Mapping[str, str | None]) -> ClassIds:
        """For classes that are not stored yet."""
        return cls({class_key(name): at for at, name in enumerate(names, 1)}, label_values)


class Classes:
    """The classes in the order that people see. Merged and retired ones stay, for the log."""

    def __init__(self, session: Session, project_id: int) -> None:
        found = session.connection().execute(_CLASSES, {"project": project_id}).all()
        project = session.get_one(Project, project_id)
        self.all = {record.id: ClassInfo(*record[:-2]) for record in found}
        heirs = {each.id: self.all[each.merged_into or each.id] for each in self.all.values()}
        self.active = [each for each in self.all.values() if not (each.retired or each.merged_into)]
        self.names = {old: heir.name for old, heir in heirs.items()}
        self.counts_as = {old: heir.id for old, heir in heirs.items() if not heir.retired}
        """What an answer of each class means today. Retired classes are missing."""
        # Answers on their way, and later files, still use the names from before a change.
        meant = {class_key(each.name): each.id for each in self.all.values() if each.merged_into}
        meant |= {key: record.id for record in found for key in record.former_names}
        meant |= {class_key(c.name): c.id for c in self.all.values() if not c.merged_into}
        self.ids = ClassIds(
            {key: self.counts_as[old] for key, old in meant.items() if old in self.counts_as},
            project.label_values,
        )
        """By class key. A name means the class that has it, or else the last one that had it."""
        self.sought = self.counts_as.get(project.sought_class_id or 0)
        """The class whose rows are to be found, if that is the goal."""
        self.editions = {record.id: record.edition for record in found}
        self.edition = max(self.editions.values(), default=0)
        """What an answer that is given now is stamped with."""
        self.current_edition = max((self.editions[each.id] for each in self.active), default=0)
        """Answers from before it are outdated: their rows may belong in a newer class."""

    def id_of(self, label: str | int) -> int:
        """The class in use that a name or an id stands for."""
        found = (
            self.ids.get(class_key(label)) if isinstance(label, str) else self.counts_as.get(label)
        )
        if found is None:
            name = label if isinstance(label, str) else self.names.get(label, str(label))
            known = listed(each.name for each in self.active)
            raise InvalidInput(f"{listed([name])} is not a class. The classes are {known}.")
        return found


def append_classes(session: Session, project_id: int, names: Iterable[str]) -> list[LabelClass]:
    taken = len(Classes(session, project_id).all)
    added = [
        LabelClass(project_id=project_id, position=position, name=name)
        for position, name in enumerate(names, taken)
    ]
    session.add_all(added)
    session.flush()
    return added
