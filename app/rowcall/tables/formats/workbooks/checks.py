"""The limit and the notes that hold for a sheet of any kind of workbook."""

from xlsxwriter.utility import xl_rowcol_to_cell

from rowcall.domain import limits
from rowcall.domain.errors import TooLarge, listed

UNCALCULATED = (
    "Formulas with no saved result are blank, the first in {}. "
    "Open the workbook in a spreadsheet, and save it again."
)
MERGED = (
    "Cells merged over several rows, such as {}, only fill the first of them. "
    "Unmerge and fill them if each row needs the value."
)


def check_extent(sheet: str, rows: int, columns: int, cells_of_others: int = 0) -> None:
    """`cells_of_others` counts the sheets that have to be loaded with this one."""
    if rows * columns + cells_of_others > limits.MAX_SHEET_CELLS:
        others = ", with the sheets before it" if cells_of_others else ""
        raise TooLarge(
            f"The sheet {listed([sheet])} spans more than {limits.MAX_SHEET_CELLS:,} cells{others} "
            f"({rows:,} rows by {columns:,} columns so far). Delete stray cells far from "
            "the table, or save it as CSV."
        )


def cell_name(row: int, column: int) -> str:
    """From places that count from 0."""
    return str(xl_rowcol_to_cell(row, column))
