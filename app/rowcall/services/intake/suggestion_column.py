"""The guesses of another model that come with a table's own cells."""

import pyarrow as pa
import pyarrow.compute as pc

from rowcall.domain.errors import listed
from rowcall.services.intake import label_column
from rowcall.services.stores import imported_labels
from rowcall.services.stores.classes import ClassIds
from rowcall.tables.roles import count_values


def new_classes(column: pa.ChunkedArray, name: str, known: ClassIds) -> list[str]:
    """For a project with no other classes. What cannot be one, such as an essay, is passed over."""
    unfit = [
        spelling
        for value in count_values(column, known)
        if value.fault or not label_column.can_be_class(value.name)
        for spelling in value.spellings
    ]
    fit = column.filter(pc.invert(pc.is_in(column, pa.array(unfit, pa.string()))))
    return label_column.new_classes(fit, name, known, may_add=True)


def notes(column: pa.ChunkedArray, known: ClassIds) -> list[str]:
    strays = imported_labels.strays(column, known)
    note = (
        f"Suggestions that are no class were left out: {sum(strays.values()):,} "
        f"({listed(strays, 5)}). They count once there is such a class."
    )
    return [note] if strays else []
