"""How large a table may be."""

MAX_FILE_BYTES = 2 * 1024**3
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CELL_BYTES = 1024**2
MAX_ROW_BYTES = 32 * 1024**2
# A sheet is held in memory whole, with the blank cells between its corners.
MAX_SHEET_CELLS = 25_000_000
# The memory of a file's reader, besides what its format has to hold at once.
READER_BYTES = 384 * 1024**2
