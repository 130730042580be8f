"""What the readers of all formats share: their interface, their batches and their limits."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from rowcall.domain import limits
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, TooLarge, listed

BATCH_ROWS = 512
BATCH_BYTES = 256 * 1024
SHORT_OF_MEMORY = "The server ran short of memory for the file. Try again, or split it."

# A row's size in bytes, and its cells.
SizedRow = tuple[int, list[str]]


class TableReader(ABC):
    """What every format gives. `notes` and `set_aside` are complete after the last batch."""

    format: str
    columns: list[str]
    options: ReadOptions
    notes: list[str]
    sheets: list[str]
    set_aside: dict[int, str]
    """By number, lines that hold something but are no part of the table."""
    set_aside_notes: list[str]
    """Those of `notes` that say no more than `set_aside` does."""

    def __init__(self) -> None:
        self.options, self.notes, self.sheets, self.set_aside = ReadOptions(), [], [], {}
        self.set_aside_notes = []

    @abstractmethod
    def batches(self) -> Iterator[pa.RecordBatch]:
        """Every row from the first, each cell as the text in the file."""

    @abstractmethod
    def progress(self) -> float:
        """The share of the file that has been read, from 0 to 1."""

    @property
    def schema(self) -> pa.Schema:
        return pa.schema([(name, pa.string()) for name in self.columns])

    def read_all(self) -> pa.Table:
        return pa.Table.from_batches(self.batches(), self.schema)

    def _note(self, *notes: str) -> None:
        self.notes += [note for note in notes if note not in self.notes]

    def _note_set_aside(self, note: str) -> None:
        self._note(note)
        self.set_aside_notes.append(note)


def batched(rows: Iterable[SizedRow], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    held: list[list[str]] = []
    total = done = 0
    for written, cells in rows:
        size = max(written, len(cells))  # Blanks that were filled in take room too.
        if len(held) == BATCH_ROWS or (held and total + size > BATCH_BYTES):
            check_size(done := done + total)
            yield _batch(held, schema)
            held, total = [], 0
        held.append(cells)
        total += size
    if held:
        yield _batch(held, schema)


def _batch(rows: list[list[str]], schema: pa.Schema) -> pa.RecordBatch:
    """Arrow turns rows into columns faster than Python does."""
    cells = pa.array(rows, pa.list_(pa.string(), len(schema))).values
    cells = cells.take(np.arange(len(cells)).reshape(len(rows), -1).T.ravel())
    columns = [cells.slice(at, len(rows)) for at in range(0, len(cells), len(rows))]
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def column_name(cell: str) -> str:
    """Without padding, or the byte order mark that converters carry into the first name."""
    return cell.replace("\ufeff", "").strip()


def unique_names(header: Iterable[str]) -> tuple[list[str], list[str]]:
    """The column names, and a note if any had to change."""
    written = list(map(column_name, header))
    taken = set(written)
    names: dict[str, None] = {}
    renamed = []
    for position, name in enumerate(written, start=1):
        if not name or name in names:
            stem, number = (name, 2) if name else ("column", position)
            while (name := f"{stem}_{number}") in taken:
                number += 1
            taken.add(name)
            renamed.append(name)
        names[name] = None
    note = f"Columns with a blank or repeated name are now {listed(renamed)}."
    return list(names), [note] if renamed else []


def are_unnamed(names: Iterable[str]) -> bool:
    """Whether all of them are what `unique_names` calls a column that has no name."""
    return all(re.fullmatch(r"column_\d+", name) for name in names)


def check_size(unpacked_bytes: int) -> None:
    if unpacked_bytes > limits.MAX_FILE_BYTES:
        raise TooLarge(
            f"The file holds more than {limits.MAX_FILE_BYTES / 1024**3:g} GB unpacked. "
            "Split it, or leave out columns."
        )


def check_rows(count: int) -> None:
    if count > limits.MAX_ROWS:
        raise TooLarge(f"The file has more than {limits.MAX_ROWS:,} rows. Split it.")


def check_columns(count: int) -> None:
    if count > limits.MAX_COLUMNS:
        raise TooLarge(
            f"The file has {count:,} columns, and the limit is {limits.MAX_COLUMNS:,}. "
            "Leave out some columns."
        )


def check_row(place: str, cell_sizes: list[int]) -> None:
    for what, size, limit in (
        ("a cell", max(cell_sizes, default=0), limits.MAX_CELL_BYTES),
        ("a size", sum(cell_sizes), limits.MAX_ROW_BYTES),
    ):
        if size > limit:
            raise TooLarge(f"{place} has {what} of more than {limit / 1024**2:g} MB. Shorten it.")


def out_of_memory() -> TooLarge:
    return TooLarge(
        "The file needs more memory to read than the server can give it. "
        "Shorten any very long list or text in it, or split it."
    )


def undecodable(line: int, encoding: str) -> InvalidInput:
    return InvalidInput(
        f"Line {line} is not {encoding} text. Choose another encoding, or save the file as UTF-8."
    )


def no_rows() -> InvalidInput:
    return InvalidInput("The file has a header but no rows. Add at least one row.")
