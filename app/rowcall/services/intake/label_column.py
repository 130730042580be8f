"""The labels that come with a file."""

import re
from collections.abc import Collection, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from rowcall.domain.classes import MAX_CLASS_NAME, MAX_CLASSES, class_key, class_name
from rowcall.domain.errors import InvalidInput, listed
from rowcall.services.stores import imported_labels
from rowcall.services.stores.classes import ClassIds
from rowcall.tables.roles import Value, count_values

# How R, pandas and databases write "no label". One that the owner names as a class is a class.
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "<na>", "?"}
# How people write it.
_FILLER = re.compile(r"[-‐‒–—―−_.…/?\s]+")


def meanings(values: Collection[Value], known: Collection[str]) -> dict[str, str | None]:
    """By key, the name of each value's class, or None for no label. `known` holds class keys."""
    given = _given(known)
    found: dict[str, str | None] = {}
    for value in values:
        if value.key in known:
            found[value.key] = given.get(value.key) or value.name
        else:
            found[value.key] = given.get(value.key, None if value.key in _BLANKS else value.name)
    fillers = {key for key in found if is_filler(key) and key not in known and key not in given}
    others = {class_key(name) for key, name in found.items() if name and key not in fillers}
    # A dash is a class beside "+", and beside a single class, such as "x".
    if _count(known) + len(others.difference(known)) >= 2 and "+" not in (*found, *known):
        found |= dict.fromkeys(fillers)
    return found


def is_filler(name: str) -> bool:
    return bool(_FILLER.fullmatch(name))


def can_be_class(name: str) -> bool:
    return len(name) <= MAX_CLASS_NAME and "\0" not in name


def new_classes(
    column: pa.ChunkedArray, name: str, known: Collection[str], *, may_add: bool
) -> list[str]:
    """The classes in the column whose keys are not among `known`, in their commonest spelling."""
    values = _values(column, known)
    meant = meanings(values, known)
    found: dict[str, tuple[str, str]] = {}
    for value in values:
        if value.fault:
            raise InvalidInput(value.fault)
        label = meant[value.key]
        if label and value.key not in known and class_key(label) not in known:
            found.setdefault(class_key(label), (label, value.spellings[0]))
    if may_add and len(found) + _count(known) > MAX_CLASSES:
        raise InvalidInput(
            f"The column {listed([name])} holds {len(found):,} different labels, and a project "
            f"takes at most {MAX_CLASSES} classes. Is it the right column?"
        )
    for label, spelling in found.values():
        if not may_add or not can_be_class(label):
            raise InvalidInput(
                f"Data row {pc.index(column, spelling).as_py() + 1} has the label "
                f"{listed([spelling])} in the column {listed([name])}, which is not a class. "
                f"Add it to the classes (at most {MAX_CLASS_NAME} characters), or empty the cell."
            )
    return in_natural_order(label for label, _ in found.values())


def notes_on_blanks(column: pa.ChunkedArray, known: Collection[str]) -> list[str]:
    """A class may really be called NA, so the owner must hear that it was left out."""
    blanks = [value for value in _values(column, known) if value.key and value.key not in known]
    note = (
        f"Labels written as {listed(each for value in blanks for each in value.spellings)} were "
        f"read as blank: {sum(value.count for value in blanks):,}. "
        "If that is a class, add it and import the labels again."
    )
    return [note] if blanks else []


def require_a_class(
    column: pa.ChunkedArray, name: str, classes: list[str], known: ClassIds
) -> None:
    """Unless the column is blank."""
    if not imported_labels.class_ids(column, known).any() and (
        strays := imported_labels.strays(column, known)
    ):
        raise InvalidInput(
            f"The column {listed([name])} holds {listed(strays)}, and none of that is a class. "
            f"The classes are {listed(classes)}. "
            "Add or rename classes first, or choose another column."
        )


def require_two_classes(count: int) -> None:
    if count < 2:
        raise InvalidInput(
            f"A project needs at least two classes, and this one has {count}. "
            "Name them in `classes`, or choose a `label_column` that holds them."
        )


def in_natural_order(names: Iterable[str]) -> list[str]:
    """2 before 10."""

    def place(name: str) -> tuple[int, str]:
        return (len(name) if name.isdecimal() else MAX_CLASS_NAME + 1), name.casefold()

    return sorted(map(class_name, names), key=place)


def _values(column: pa.ChunkedArray, known: Collection[str]) -> list[Value]:
    return count_values(column, {*known, *_given(known)})


def _given(known: Collection[str]) -> dict[str, str | None]:
    return known.label_values if isinstance(known, ClassIds) else {}


def _count(known: Collection[str]) -> int:
    """Several keys may mean one class."""
    return len(set(known.values()) if isinstance(known, ClassIds) else known)
