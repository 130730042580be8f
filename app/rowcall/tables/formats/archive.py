"""Tells a workbook from a plain zip, and finds the one table in the latter."""

import re
from typing import BinaryIO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from rowcall.domain.errors import InvalidInput, listed
from rowcall.tables.formats import signatures
from rowcall.tables.formats.base import check_size

_LITTER = re.compile(r"(^|/)(__macosx/|\.[^./][^/]*/|(\.[^/]*|~\$[^/]*|thumbs\.db|desktop\.ini)$)")
_NO_TABLE = re.compile(
    r"(^|/)(read[ _-]?me|licen[cs]e|copying|notice|changelog|citation)(\.txt)?$"
    r"|\.(md|rst|pdf|docx?|odt|rtf|html?|png|jpe?g|gif|svg|url)$"
)


def opened(file: BinaryIO) -> ZipFile:
    try:
        return ZipFile(file)
    except (BadZipFile, NotImplementedError, ValueError, OSError) as error:
        raise InvalidInput(
            "The zip file or workbook (xlsx, ods) is damaged or cut short. Save it again."
        ) from error


def workbook_format(archive: ZipFile) -> str | None:
    """None for a plain zip. Other documents that are zip files inside are refused."""
    names = {_path(part): part for part in archive.infolist()}
    if "xl/workbook.xml" in names:
        return "xlsx"
    kind = _open(archive, names["mimetype"]).read(100) if "mimetype" in names else b""
    if b"opendocument.spreadsheet" in kind:
        return "ods"
    signatures.check_parts(names)
    return None


def only_table(archive: ZipFile) -> tuple[BinaryIO, int, list[str]]:
    """Its unpacked bytes, their count, and a note if the zip holds documents too."""
    files = [part for part in archive.infolist() if not _is_litter(part)]
    tables = [part for part in files if not _NO_TABLE.search(_path(part))]
    if not tables:
        held = f", only {listed(part.filename for part in files)}" if files else ""
        raise InvalidInput(f"The zip file holds no table{held}.")
    if len(tables) > 1:
        raise InvalidInput(
            f"The zip file holds several files: {listed(part.filename for part in tables)}. "
            "Unpack it, and choose one table."
        )
    (table,) = tables
    check_size(table.file_size)  # zipfile gives no more bytes than an entry states.
    others = listed(part.filename for part in files if part is not table)
    note = f"{listed([table.filename])} was read. The zip file also holds {others}."
    return _open(archive, table), table.file_size, [note] if others else []


def _open(archive: ZipFile, part: ZipInfo) -> BinaryIO:
    if part.flag_bits & 1:
        raise InvalidInput("The zip file has a password. Unpack it, and choose the table.")
    # zipfile unpacks other methods with no bound on what one read gives.
    if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise InvalidInput(
            "The zip file is packed with a method other than Deflate. "
            "Unpack it, and choose the table."
        )
    try:
        return cast(BinaryIO, archive.open(part))
    except (NotImplementedError, ValueError, OSError) as error:
        raise BadZipFile from error


def _path(part: ZipInfo) -> str:
    return part.filename.lower().replace("\\", "/")


def _is_litter(part: ZipInfo) -> bool:
    """Folders, and what file managers leave in them."""
    return _path(part).endswith("/") or bool(_LITTER.search(_path(part)))
