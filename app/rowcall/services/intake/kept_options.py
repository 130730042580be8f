"""Which of the read options that were chosen for one file still fit the file that replaces it."""

from collections.abc import Collection
from typing import Any, BinaryIO

from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput
from rowcall.services.intake import previews

_NO_FIT = -1


def with_kept(
    file: BinaryIO, given: ReadOptions, kept: dict[str, Any], names: Collection[str]
) -> ReadOptions:
    """`given`, and for what it leaves unset, the `kept` ones that fit.

    A mended file has often been saved another way. The reading that finds more of the last file's
    column `names` wins, and UTF-8 or UTF-16 is never taken for a code page.
    """
    chosen = given.model_dump(exclude_unset=True)
    kept = {name: value for name, value in kept.items() if name not in chosen}
    if not kept:
        return given
    detected = _look(file, given) if "encoding" in kept else None
    if detected and (detected.options.encoding or "").startswith("utf"):
        del kept["encoding"]
    but_the_header = {name: value for name, value in kept.items() if name != "header_line"}
    fewer = [each for each in (but_the_header, {}) if each != kept]
    ways = [ReadOptions.model_validate(each | chosen) for each in (kept, *fewer)]
    return max(ways, key=lambda way: _fit(file, way, names, "header_line" not in chosen))


def _fit(file: BinaryIO, way: ReadOptions, names: Collection[str], doubts_header: bool) -> int:
    """Any line can be read as a header or as a row, so a kept header line has to prove itself."""
    if (seen := _look(file, way)) is None:
        return _NO_FIT
    shared = len(set(seen.head.column_names).intersection(names))
    if not doubts_header or way.header_line is None:
        return shared
    if way.header_line:
        return shared or _NO_FIT
    unless_plain = way.model_copy(update={"header_line": None}).expecting(seen.head.column_names)
    other = _look(file, unless_plain)
    return _NO_FIT if other and other.options.header_line else shared


def _look(file: BinaryIO, options: ReadOptions) -> previews.Preview | None:
    try:
        return previews.look(file, options)
    except InvalidInput:
        return None
