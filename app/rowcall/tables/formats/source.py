"""From an uploaded file to text: its format, its packing and its encoding."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, cast

import chardet

from rowcall.domain import limits
from rowcall.domain.errors import InvalidInput
from rowcall.tables.formats.base import check_size
from rowcall.tables.isolation import memory_cap

PREVIEW_BYTES = 8 * 1024**2
START_BYTES = 4096

ZIP = b"PK\x03\x04"
PARQUET = b"PAR1\x15"
_GZIP = b"\x1f\x8b"
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old (xls) or password-protected workbook",
    b"ARROW1\x00": "an Arrow file",
    b"%PDF-": "a PDF document",
    b"SQLite format 3\x00": "a SQLite database",
}
# What spreadsheets and databases write. Rarer code pages win by chance on a lone accent.
_USUAL_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "euc-jp", "gb18030", "big5", "cp949", "koi8-r", "mac-roman"),
)


def unreadable_format(name: str) -> InvalidInput:
    return InvalidInput(
        f"This is {name}, which Rowcall does not read. Save the table as CSV or xlsx."
    )


@contextmanager
def explaining_damage() -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InvalidInput("The gzip file is damaged or cut short. Pack it again.") from error


def unpack(file: BinaryIO, *, preview: bool) -> tuple[BinaryIO, int]:
    """Give the unpacked bytes and their count. A preview counts only the start of a gzip file."""
    size = file.seek(0, io.SEEK_END)
    if first_bytes(file).startswith(_GZIP):
        file = cast(BinaryIO, gzip.GzipFile(fileobj=file, mode="rb"))
        # Seeking unpacks without keeping anything, and stops at the end.
        size = file.seek(PREVIEW_BYTES if preview else limits.MAX_FILE_BYTES + 1)
    check_size(size)
    start = first_bytes(file)
    for signature, name in _OTHER_FORMATS.items():
        if start.startswith(signature):
            raise unreadable_format(name)
    return file, size


def detect_encoding(stream: BinaryIO, size: int) -> str:
    memory_cap.allow(8 * size)  # chardet decodes it whole, at up to four bytes a character.
    data = stream.read(size + 1)  # The extra byte tells chardet that a preview is cut short.
    found = chardet.detect(
        data, max_bytes=max(size, 1), include_encodings=_USUAL_ENCODINGS, compat_names=False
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
