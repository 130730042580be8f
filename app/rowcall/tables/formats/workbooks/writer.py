"""Writes xlsx. XlsxWriter makes the empty workbook, and the sheet is streamed into a copy of it.

XlsxWriter cannot give its first byte until it has taken the last cell, and takes them one by one.
"""

import io
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name

from rowcall.domain.errors import InvalidInput, listed
from rowcall.tables.formats.delimited.writer import joined

_MOST_ROWS = 1_048_575
_MOST_COLUMNS = 16_384
_MOST_CHARACTERS = 32_767
# A larger part needs zip64, which spreadsheets do not all open.
_MOST_SHEET_BYTES = 2_000_000_000
_MARKUP_BYTES = 80
_ESCAPED_BYTES = b"&<>_\xef" + bytes(range(32))

_SHEET = "xl/worksheets/sheet1.xml"
_SHEET_START = (
    b'<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
)
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
# XML cannot hold most control characters, so xlsx spells them _x0001_, and escapes that spelling.
_SPECIAL = re.compile("[&<>\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")
_MAYBE_SPECIAL = r"[&<>\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}]|_x"


def check_workbook(rows: int, batches: Iterable[pa.RecordBatch]) -> None:
    if rows > _MOST_ROWS:
        raise _too_large(f"{_MOST_ROWS:,} rows", f"this export has {rows:,}")
    done = size = 0
    for batch in batches:
        if batch.num_columns > _MOST_COLUMNS:
            raise _too_large(f"{_MOST_COLUMNS:,} columns", f"this has {batch.num_columns:,}")
        _check_cells(batch, done)
        size += sum(map(_most_bytes, batch.columns)) + _MARKUP_BYTES * len(batch)
        if size > _MOST_SHEET_BYTES:
            raise _too_large("2 GB unpacked", "this export may need more")
        done += len(batch)


def write_workbook(
    file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> Iterator[None]:
    """Pauses after each batch, so that the caller can send what has been written."""
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive, _empty_workbook() as empty:
        for name in empty.namelist():
            if name != _SHEET:
                archive.writestr(name, empty.read(name))
        with archive.open(_SHEET, "w") as sheet:
            sheet.write(_SHEET_START + _rows([pa.array([name]) for name in schema.names], 1))
            line = 2
            for batch in batches:
                sheet.write(_rows(batch.columns, line))
                line += len(batch)
                yield
            sheet.write(b"</sheetData></worksheet>")


def _empty_workbook() -> ZipFile:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.add_worksheet("Rows")
    return ZipFile(file)


def _check_cells(batch: pa.RecordBatch, done: int) -> None:
    for name, column in zip(batch.schema.names, batch.columns, strict=True):
        cells = column.cast(pa.string())
        for row in pc.indices_nonzero(pc.greater(pc.binary_length(cells), _MOST_CHARACTERS)):
            # Spreadsheets count an emoji as two characters.
            length = len(cells[row.as_py()].as_py().encode("utf-16-le")) // 2
            if length > _MOST_CHARACTERS:
                place = f"{listed([name])} in row {done + row.as_py() + 1:,} of this export"
                raise _too_large(f"{_MOST_CHARACTERS:,} characters a cell", f"{place} has more")


def _most_bytes(column: pa.Array) -> int:
    """An upper bound that takes a fraction of the time that writing does."""
    cells = column.cast(pa.string()).fill_null("")
    content = joined(cells)
    escaped = len(content) - len(content.translate(None, _ESCAPED_BYTES))
    filled = int(np.count_nonzero(pc.binary_length(cells)))
    return len(content) + 6 * escaped + _MARKUP_BYTES * filled


def _too_large(limit: str, found: str) -> InvalidInput:
    return InvalidInput(
        f"An xlsx sheet holds {limit}, and {found}. Choose CSV, Parquet or JSON Lines."
    )


def _rows(columns: list[pa.Array], first_line: int) -> bytes:
    lines = pa.array(np.arange(len(columns[0])) + first_line).cast(pa.string())
    cells = [_cells(column, xl_col_to_name(at), lines) for at, column in enumerate(columns)]
    return joined(pc.binary_join_element_wise('<row r="', lines, '">', *cells, "</row>", ""))


def _cells(column: pa.Array, letters: str, lines: pa.Array) -> pa.Array:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        numbers = pc.if_else(pc.is_finite(column), column, None).cast(pa.string())
        content = ['"><v>', numbers, "</v></c>"]
    else:
        text = _escaped(column.cast(pa.string()))
        content = ['" t="inlineStr"><is><t xml:space="preserve">', text, "</t></is></c>"]
    return pc.binary_join_element_wise(f'<c r="{letters}', lines, *content, "").fill_null("")


def _escaped(cells: pa.Array) -> pa.Array:
    """Blank cells become nulls, and are left out."""
    special = pc.match_substring_regex(cells, _MAYBE_SPECIAL).fill_null(False)
    if special.true_count:
        escaped = [_SPECIAL.sub(_escape, cell) for cell in cells.filter(special).to_pylist()]
        cells = pc.replace_with_mask(cells, special, pa.array(escaped, pa.string()))
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _escape(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0]) or f"_x{ord(found[0]):04X}_"
