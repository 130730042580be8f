"""A fully labeled file, read as an upload is."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from rowcall.domain.classes import class_key, label_in
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, listed
from rowcall.tables import confidences
from rowcall.tables.frame import typed_frame
from rowcall.tables.kinds import profile_columns
from rowcall.tables.reader import open_table


def read_labeled(
    path: Path, label_column: str, suggestion_columns: Sequence[str] = ()
) -> tuple[pd.DataFrame, pd.Categorical]:
    """The typed features with any suggestions and their confidence, and each row's class."""
    named = [label_column, *suggestion_columns]
    if len(set(named)) < len(named):
        raise InvalidInput("The labels, suggestions and confidences must be different columns.")
    with path.open("rb") as file, open_table(file, ReadOptions()) as reader:
        if missing := [name for name in named if name not in reader.columns]:
            raise InvalidInput(
                f"There is no column {listed(missing)}. "
                f"The columns are {listed(reader.columns, most=100)}."
            )
        table = reader.read_all()
    labels = _classes(table[label_column].to_pylist())
    cells = table.drop_columns(named)
    frame = typed_frame(cells, profile_columns(cells))
    if frame.columns.empty:
        raise InvalidInput("The file has no column to learn from, apart from keys and the labels.")
    for name in suggestion_columns[1:]:
        confidences.require_most(table[name], name)
    for name, read in zip(suggestion_columns, (_class_keys, confidences.read), strict=False):
        frame[name] = read(table[name])
    return frame, labels


def _class_keys(cells: pa.ChunkedArray) -> list[str]:
    return list(map(class_key, cells.to_pylist()))


def _classes(spellings: list[str]) -> pd.Categorical:
    key_of = {spelling: class_key(label_in(spelling)) for spelling in set(spellings)}
    keys = [key_of[spelling] for spelling in spellings]
    if "" in keys:
        raise InvalidInput(
            f"Row {keys.index('') + 1:,} has no label (blank labels in all: {keys.count(''):,}). "
            "A simulation needs every row's label: fill the blanks in, or remove those rows."
        )
    return pd.Categorical(keys)
