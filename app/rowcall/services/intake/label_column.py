"""The labels that come with a file."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from rowcall.domain.classes import MAX_CLASS_NAME, MAX_CLASSES, class_key, class_name
from rowcall.domain.errors import InvalidInput, listed

# How R, pandas and databases write "no label". One that the owner names as a class is a class.
_BLANKS = {"", "na", "n/a", "#n/a", "nan", "null", "<na>", "?"}


def new_classes(
    column: pa.ChunkedArray, name: str, known: Collection[str], *, may_add: bool
) -> list[str]:
    """The classes in the column whose keys are not among `known`, in their commonest spelling."""
    counts = pc.value_counts(column).to_pylist()
    found: dict[str, str] = {}
    for entry in sorted(counts, key=lambda entry: -entry["counts"]):
        key = class_key(entry["values"])
        if key not in known and key not in _BLANKS:
            found.setdefault(key, entry["values"])
    if len(found) + len(known) > MAX_CLASSES and may_add:
        raise InvalidInput(
            f"The column {listed([name])} holds {len(found):,} different labels, and a project "
            f"takes at most {MAX_CLASSES} classes. Is it the right column?"
        )
    for spelling in found.values():
        if not may_add or len(spelling) > MAX_CLASS_NAME or "\0" in spelling:
            raise InvalidInput(
                f"Data row {pc.index(column, spelling).as_py() + 1} has the label "
                f"{listed([spelling])} in the column {listed([name])}, which is not a class. "
                f"Add it to the classes (at most {MAX_CLASS_NAME} characters), or empty the cell."
            )
    return sorted(map(class_name, found.values()), key=_natural_order)


def notes_on_blanks(column: pa.ChunkedArray, known: Collection[str]) -> list[str]:
    """A class may really be called NA, so the owner must hear that it was left out."""
    counts = {
        entry["values"]: entry["counts"]
        for entry in pc.value_counts(column).to_pylist()
        if (key := class_key(entry["values"])) and key not in known
    }
    note = (
        f"Labels written as {listed(counts)} were read as blank: {sum(counts.values()):,}. "
        "If that is a class, add it and import the labels again."
    )
    return [note] if counts else []


def require_two_classes(count: int) -> None:
    if count < 2:
        raise InvalidInput(
            f"A project needs at least two classes, and this one has {count}. "
            "Name them in `classes`, or choose a `label_column` that holds them."
        )


def _natural_order(name: str) -> tuple[int, str]:
    """2 before 10."""
    return (len(name) if name.isdecimal() else MAX_CLASS_NAME + 1), name.casefold()
