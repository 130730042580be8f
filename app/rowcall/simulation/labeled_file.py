"""A fully labeled file, read as an upload is."""

from pathlib import Path

import pandas as pd

from rowcall.domain.classes import class_key, label_in
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, listed
from rowcall.tables.frame import typed_frame
from rowcall.tables.kinds import profile_columns
from rowcall.tables.reader import open_table


def read_labeled(path: Path, label_column: str) -> tuple[pd.DataFrame, pd.Categorical]:
    """The typed features, and each row's class."""
    with path.open("rb") as file, open_table(file, ReadOptions()) as reader:
        if label_column not in reader.columns:
            raise InvalidInput(
                f"There is no column {listed([label_column])}. "
                f"The columns are {listed(reader.columns, most=100)}."
            )
        table = reader.read_all()
    labels = _classes(table[label_column].to_pylist())
    cells = table.drop_columns([label_column])
    frame = typed_frame(cells, profile_columns(cells))
    if frame.columns.empty:
        raise InvalidInput("The file has no column to learn from, apart from keys and the labels.")
    return frame, labels


def _classes(spellings: list[str]) -> pd.Categorical:
    key_of = {spelling: class_key(label_in(spelling)) for spelling in set(spellings)}
    keys = [key_of[spelling] for spelling in spellings]
    if "" in keys:
        raise InvalidInput(
            f"Row {keys.index('') + 1:,} has no label (blank labels in all: {keys.count(''):,}). "
            "A simulation needs every row's label: fill the blanks in, or remove those rows."
        )
    return pd.Categorical(keys)
