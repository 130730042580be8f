"""Reads an uploaded file without trusting its size: in a capped child, into a mapped file."""

import errno
import io
import mmap
import sys
import tempfile
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import BinaryIO

import pyarrow as pa

from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import Unavailable
from rowcall.tables.formats.base import SHORT_OF_MEMORY, out_of_memory
from rowcall.tables.reader import open_table

if sys.platform == "linux":
    from rowcall.tables.isolation import child

_PREVIEW_ROWS = 2_000
_PREVIEW_BYTES = 2**22


@dataclass(frozen=True)
class FileFacts:
    is_whole_file: bool
    options: ReadOptions
    notes: list[str]
    format: str
    sheets: list[str]
    set_aside: dict[int, str]
    set_aside_notes: list[str]


def warm_up() -> None:
    """Make the first upload and export as quick as the rest, once a start has had the cores."""

    def load() -> None:
        if sys.platform == "linux":
            child.warm_up()
        pa.array([""])  # Arrow imports pandas at its first use.

    timer = threading.Timer(1, load)
    timer.daemon = True
    timer.start()


def load_table(
    file: BinaryIO,
    options: ReadOptions,
    *,
    preview: bool = False,
    on_progress: Callable[[float], None] = lambda share: None,
) -> tuple[pa.Table, FileFacts]:
    """The rows, or a preview's first ones. They are on disk for as long as the table lives."""
    task = partial(_convert, options=options, preview=preview)
    with _on_disk(file) as source, tempfile.TemporaryFile() as target:
        steps = child.run(task, source, target) if sys.platform == "linux" else task(source, target)
        try:
            for step in steps:
                if isinstance(step, FileFacts):
                    facts = step
                else:
                    on_progress(step)
            cells = mmap.mmap(target.fileno(), 0, access=mmap.ACCESS_READ)
            return pa.ipc.open_stream(pa.py_buffer(cells)).read_all(), facts
        except MemoryError:
            raise out_of_memory() from None
        except OSError as error:
            if error.errno == errno.ENOMEM:  # The mapping shares a limit with our other jobs.
                raise Unavailable(SHORT_OF_MEMORY) from None
            raise
        finally:
            steps.close()


@contextmanager
def _on_disk(file: BinaryIO) -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() if isinstance(file, io.BytesIO) else nullcontext(file) as stored:
        if isinstance(file, io.BytesIO):
            stored.write(file.getvalue())
        stored.fileno()  # A spooled upload goes to disk now.
        stored.flush()
        yield stored


def _convert(
    source: BinaryIO, target: BinaryIO, options: ReadOptions, preview: bool
) -> Generator[float | FileFacts]:
    """Write the rows as an Arrow stream. Yield the share that is done, and last the facts."""
    rows = size = 0
    told, is_whole = 0.0, True
    with (
        open_table(source, options, preview=preview) as reader,
        pa.ipc.new_stream(target, reader.schema) as stream,
    ):
        for count, batch in enumerate(reader.batches(), start=1):
            stream.write_batch(batch)
            if preview:
                rows, size = rows + len(batch), size + batch.nbytes
                if rows >= _PREVIEW_ROWS or size >= _PREVIEW_BYTES:
                    is_whole = False
                    break
            elif count % 64 == 0 and reader.progress() > told + 0.02:
                yield (told := reader.progress())
    target.flush()
    yield FileFacts(
        is_whole,
        reader.options,
        reader.notes,
        reader.format,
        reader.sheets,
        reader.set_aside,
        reader.set_aside_notes,
    )
