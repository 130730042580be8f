"""From an uploaded file to text: its format, its packing and its encoding."""

import gzip
import io
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import BinaryIO, cast
from zipfile import BadZipFile

import chardet

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput
from rowcall.tables.formats import archive
from rowcall.tables.formats.base import check_size
from rowcall.tables.formats.signatures import check_bytes, unreadable_format
from rowcall.tables.isolation import memory_cap

PREVIEW_BYTES = 8 * 1024**2
START_BYTES = 4096

# What spreadsheets and databases write. Rarer code pages win by chance on a lone accent.
USUAL_ENCODINGS = (
    *("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp1257", "cp1258", "cp874", "cp932", "euc-jp", "gb18030", "big5", "cp949", "koi8-r"),
    "mac-roman",
)
_DETECTED = ("ascii", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32", *USUAL_ENCODINGS)

_GZIP = b"\x1f\x8b"
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_BINARY_FORMATS = {b"PAR1\x15": "parquet", b"\xd0\xcf\x11\xe0": "xls"}
_MOST_PACKINGS = 2


@dataclass(frozen=True)
class Content:
    """A file without its packing."""

    stream: BinaryIO
    size: int
    """A preview counts only the start of gzipped text."""
    format: str | None
    """None for text."""
    notes: list[str]


@contextmanager
def explaining_damage() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, BadZipFile, zlib.error, EOFError) as error:
        raise InvalidInput(
            "The zip or gzip file is damaged or cut short. Pack it again."
        ) from error


def unpack(file: BinaryIO, held: ExitStack, *, preview: bool) -> Content:
    stream, size = file, file.seek(0, io.SEEK_END)
    notes: list[str] = []
    for _ in range(_MOST_PACKINGS + 1):
        check_size(size)
        start = first_bytes(stream)
        if start.startswith(_GZIP):
            stream = cast(BinaryIO, gzip.GzipFile(fileobj=stream, mode="rb"))
            # Seeking unpacks without keeping anything, and stops at the end.
            size = stream.seek(PREVIEW_BYTES if preview else limits.MAX_FILE_BYTES + 1)
            continue
        format = next(
            (name for mark, name in _BINARY_FORMATS.items() if start.startswith(mark)), None
        )
        if stream is not file and (format or start.startswith(_ZIP)):
            stream = held.enter_context(_copied(stream))
        if start.startswith(_ZIP):
            zipped = archive.opened(stream)
            if not (format := archive.workbook_format(zipped)):
                stream, size, notes = archive.only_table(zipped)
                continue
        check_bytes(start)
        return Content(stream, size, format, notes)
    raise InvalidInput("The file is packed several times over. Unpack it, and choose the table.")


@contextmanager
def _copied(stream: BinaryIO) -> Iterator[BinaryIO]:
    """Binary formats jump about, and each jump back would unpack the file from its start."""
    with tempfile.TemporaryFile() as copy:
        while data := stream.read(1024**2):
            copy.write(data)
            check_size(copy.tell())
        yield copy


def detect_encoding(stream: BinaryIO, size: int) -> str:
    memory_cap.allow(8 * size)  # chardet decodes it whole, at up to four bytes a character.
    data = stream.read(size + 1)  # The extra byte tells chardet that a preview is cut short.
    found = chardet.detect(
        data, max_bytes=max(size, 1), include_encodings=_DETECTED, compat_names=False
    )
    if found["encoding"] is None:
        raise unreadable_format("a binary file")
    return found["encoding"]


def as_text(stream: BinaryIO, encoding: str) -> io.TextIOWrapper:
    try:
        # Bytes that do not decode are kept as surrogates, so that the fault can name their line.
        return io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
    except (LookupError, ValueError) as error:
        raise InvalidInput(
            f'There is no encoding "{encoding[:40]}". Try utf-8 or cp1252, or leave it out.'
        ) from error


def share_read(text: io.TextIOWrapper, size: int) -> float:
    return min(cast(BinaryIO, text.buffer).tell() / size, 1.0)


def first_bytes(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(START_BYTES)
    file.seek(0)
    return start


def first_text(text: io.TextIOWrapper) -> str:
    """With no byte order mark, and \\n for every line break."""
    try:
        text.seek(0)
        start = text.read(2 * START_BYTES)
    except UnicodeError:
        return ""  # Reading the records reports it.
    return start.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
