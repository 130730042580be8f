"""Decides what each column is: number, category, date, text or key."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rowcall.domain.columns import Column, ColumnKind
from rowcall.domain.errors import listed
from rowcall.tables import dates
from rowcall.tables.numbers import CODE_LIKE, MISSING, parse_numbers, spell_numbers

_RUNS, _RUN_ROWS = 80, 25
_DATE_CELLS = 200
_SAMPLE_BYTES = 64 * 1024**2
_KEY_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key|pk|ref|sku|code|zip)([\W_]*$)|^id[\W_]|[\W_](no|nr|number)\.?$"
    r"|^(#|no\.?|nr\.?|row|index|idx|unnamed: 0)$"
    r"|^(row|user|customer|client|order|item|product|account|record|case)(id|num|number)$)"
    r"|[a-z](Id|ID|No|Number)$"
)
_DATE_NAME = re.compile(r"date|datum|day|_at$|_on$", re.IGNORECASE)
_DAY, _YEAR = r"(1[3-9]|2\d|3[01])", r"([-/]\d\d|[-/.]\d{4})\b"
_ANY_DATE = rf"^(\d\d?[-/.]\d\d?{_YEAR}|\d{{4}}-\d\d-\d\d)"
_ANY_DECIMAL = r"^[-+]?\d+[.,]\d+\D{0,5}$"


@dataclass
class _Sample:
    """Cells of one column that hold a value, trimmed, and the table's row count."""

    name: str
    cells: pa.Array
    table_rows: int

    def __post_init__(self) -> None:
        self.distinct = pc.unique(self.cells)
        self.with_point = _share(spell_numbers(self.cells, False))
        self.with_comma = _share(spell_numbers(self.cells, True))

    def matching(self, pattern: str) -> float:
        return _share(pc.match_substring_regex(self.distinct, pattern))

    @property
    def numeric(self) -> bool:
        # One typo must not turn a short column of numbers into categories.
        forgiven = max(0.05, 1.01 / len(self.cells)) if len(self.distinct) >= 8 else 0.02
        spelled = max(self.with_point, self.with_comma) >= 1 - forgiven
        return spelled and self.matching(CODE_LIKE) < 0.95

    @property
    def unique(self) -> bool:
        """True even with a few repeats, since real files hold some rows twice."""
        return len(self.cells) > 1 and len(self.distinct) >= 0.95 * len(self.cells)


def profile_columns(table: pa.Table, kinds: Mapping[str, ColumnKind] = {}) -> list[Column]:
    """`kinds` holds those that the owner chose. The spelling is still found from the cells."""
    spread = _lightened(spread_rows(table))
    samples = [_sample(name, table, spread) for name in table.column_names]
    comma_table = _has_decimal_commas([sample for sample in samples if sample.numeric])
    order = sum(map(_day_first_vote, samples))
    day_first = order > 0 if order else comma_table
    return [_profile(sample, comma_table, day_first, kinds.get(sample.name)) for sample in samples]


def _day_first_vote(sample: _Sample) -> int:
    """1 for a column with dates such as 25/01/2024, and -1 for one with 01/25/2024."""
    if sample.matching(_ANY_DATE) < 0.9:
        return 0
    first = sample.matching(rf"^{_DAY}[-/.]\d\d?{_YEAR}")
    return int(np.sign(first - sample.matching(rf"^\d\d?[-/.]{_DAY}{_YEAR}")))


def _has_decimal_commas(samples: list[_Sample]) -> bool:
    """Where a column's own cells read both ways, the file's other numbers decide."""
    votes = sum(np.sign(sample.with_comma - sample.with_point) for sample in samples)
    return bool(votes > 0) if votes else any(map(_groups_with_points, samples))


def _groups_with_points(sample: _Sample) -> bool:
    """950 beside 1.200 is grouping: as decimals they would be 950.000, or 1.2."""
    if sample.with_comma != sample.with_point or not sample.matching(r"^\D*\d{1,3}\D*$"):
        return False
    pointed = sample.matching(r"\.\d{3}") * len(sample.distinct)
    return pointed >= 30 or sample.matching(r"\.\d\d0") > 0


def spread_rows(table: pa.Table) -> pa.Table:
    if table.num_rows <= _RUNS * _RUN_ROWS:
        return table
    starts = np.linspace(0, table.num_rows - _RUN_ROWS, _RUNS).astype(int)
    return pa.concat_tables(table.slice(start, _RUN_ROWS) for start in starts)


def _lightened(table: pa.Table) -> pa.Table:
    """Samples are copied several times, so a heavy one keeps only the start of its long cells."""
    if table.nbytes <= _SAMPLE_BYTES:
        return table
    longest = max(64, _SAMPLE_BYTES // (_RUNS * _RUN_ROWS * table.num_columns))

    def cut(cell: str) -> str:
        """The checksum keeps different cells different."""
        cell = cell.strip()
        return f"{cell[:longest]}{zlib.crc32(cell.encode()):x}" if len(cell) > longest else cell

    columns = [
        pa.chunked_array(
            [list(map(cut, chunk.to_pylist())) for chunk in column.chunks], pa.string()
        )
        for column in table.columns
    ]
    return pa.table(columns, table.column_names)


def _sample(name: str, table: pa.Table, spread: pa.Table) -> _Sample:
    cells = filled_cells(spread[name])
    if len(cells) < 50 and spread.num_rows < table.num_rows:  # Sparse: look at all of it.
        whole = _lightened(table.select([name]))[name]
        cells = spread_rows(pa.table({name: filled_cells(whole)}))[name].combine_chunks()
    return _Sample(name, cells, table.num_rows)


def filled_cells(column: pa.ChunkedArray) -> pa.Array:
    """Trimmed, and without those that say a value is missing."""
    cells = pc.utf8_trim_whitespace(column)
    missing = pc.is_in(pc.ascii_lower(cells), pa.array(list(MISSING)))
    return cells.filter(pc.invert(missing)).combine_chunks()


def _share(flags: pa.Array) -> float:
    return float(pc.sum(flags).as_py() / len(flags)) if len(flags) else 0.0


def _profile(
    sample: _Sample, comma_table: bool, day_first: bool, chosen: ColumnKind | None
) -> Column:
    if chosen == ColumnKind.NUMBER:
        return _number_column(sample, comma_table)
    if chosen == ColumnKind.DATE and (column := _date_column(sample, day_first, chosen=True)):
        return column
    if chosen == ColumnKind.DATE:
        note = "No cell reads as a date, so all count as missing."
        return Column(name=sample.name, kind=chosen, date_format=dates.ISO, note=note)
    if chosen:
        return Column(name=sample.name, kind=chosen)
    if sample.numeric:
        return _numeric_column(sample, comma_table)
    return _date_column(sample, day_first) or _word_column(sample)


def _numeric_column(sample: _Sample, comma_table: bool) -> Column:
    if _DATE_NAME.search(sample.name) and sample.matching(r"^(19|20)\d\d[01]\d[0-3]\d$") == 1:
        return Column(name=sample.name, kind=ColumnKind.DATE, date_format="%Y%m%d")
    column = _number_column(sample, comma_table)
    if not column.quantiles or _is_code(sample, _numbers(sample, column.decimal_comma)):
        kind = ColumnKind.KEY if sample.unique else ColumnKind.CATEGORY
        return Column(name=sample.name, kind=kind)
    return column


def _numbers(sample: _Sample, comma: bool) -> np.ndarray:
    return np.asarray(parse_numbers(sample.cells, comma).drop_null())


def _number_column(sample: _Sample, comma_table: bool) -> Column:
    comma, note = _decimal_mark(sample, comma_table)
    values, steps = _numbers(sample, comma), np.linspace(0, 1, 21)
    quantiles = np.quantile(values, steps, method="nearest").tolist() if len(values) else []
    strays = sample.distinct.filter(pc.invert(spell_numbers(sample.distinct, comma)))
    return Column(
        name=sample.name,
        kind=ColumnKind.NUMBER,
        decimal_comma=comma,
        quantiles=quantiles,
        note=_joined(note, _side_note(sample), _stray_note("numbers", strays.to_pylist())),
    )


def _side_note(sample: _Sample) -> str | None:
    if sample.matching(r"(?i)(^|[^a-z])DR([^a-z]|$)"):
        return "Amounts marked DR are negative."
    if sample.matching(r"\sS$"):
        return "Amounts marked S are negative."
    if 0 < sample.matching(r"(?i)(^|[^a-z])CR([^a-z]|$)") < 1:
        return "Amounts marked CR are positive, like those with no mark."
    return None


def _decimal_mark(sample: _Sample, comma_table: bool) -> tuple[bool, str | None]:
    """Whether it is a comma, and a note if 1,234 or 1.234 had to be guessed."""
    if sample.with_comma != sample.with_point:
        return sample.with_comma > sample.with_point, None
    marked = sample.distinct.filter(pc.match_substring_regex(sample.distinct, r"\d[.,]\d"))
    if not len(marked):
        return comma_table, None
    example = marked[0].as_py()
    role = "a decimal mark" if comma_table == ("," in example) else "a thousands separator"
    return comma_table, f'The mark in "{example}" was read as {role}.'


def _stray_note(what: str, strays: list[str]) -> str | None:
    return f"Cells that are not {what} count as missing: {listed(strays, 3)}." if strays else None


def _joined(*notes: str | None) -> str | None:
    return " ".join(filter(None, notes)) or None


def _is_code(sample: _Sample, values: np.ndarray) -> bool:
    """Whether these digits name things, rather than measure them."""
    if sample.matching(r"^\d+(\.0)?$") < 0.95:
        return False
    if _KEY_NAME.search(sample.name) and (sample.unique or not _is_count_name(sample.name)):
        return True
    if sample.matching(r"^0\d{3,}$") > 0.05 or sample.matching(r"^\d{15,}$") > 0.9:
        return True
    return sample.unique and _counts_rows(values, sample.table_rows)


def _is_count_name(name: str) -> bool:
    return name.lower().rstrip(".").endswith(("no", "nr", "number", "index", "row"))


def _counts_rows(values: np.ndarray, table_rows: int) -> bool:
    steps = np.diff(values)
    if len(values) >= 4 and values[0] in (0, 1) and (steps == 1).all():
        return True
    # A shuffled or thinned counter is unique in a range where measurements would repeat.
    dense = np.ptp(values) < 2 * table_rows and len(np.unique(values)) == len(values)
    years = values.min() >= 1800 and values.max() <= 2100
    return bool(len(values) >= 25 and dense and not years)


def _date_column(sample: _Sample, day_first: bool, *, chosen: bool = False) -> Column | None:
    step = len(sample.distinct) // _DATE_CELLS + 1
    # A number above 12 can only be the day, so such cells must not be stepped over.
    past_twelve = pc.match_substring_regex(sample.distinct, r"^(\d\d?\D)?(1[3-9]|[23]\d)[-/.]")
    cells = pa.concat_arrays([sample.distinct[::step], sample.distinct.filter(past_twelve)[:5]])
    find = dates.best_date_formats if chosen else dates.date_formats
    formats = find(cells.to_pylist(), day_first=day_first)
    if not formats:
        return None
    note = _date_note(sample.distinct.to_pylist(), formats)
    return Column(name=sample.name, kind=ColumnKind.DATE, date_format=formats[0], note=note)


def _date_note(cells: list[str], formats: list[str]) -> str | None:
    format, year = formats[0], dates.FIRST_SHORT_YEAR
    first = "day" if format.startswith("%d") else "month"
    order = f'"{cells[0]}" was read with the {first} first.'
    strays = [cell for cell in cells if not dates.parses(cell, format)]
    return _joined(
        order if dates.swaps_day_and_month(formats) else None,
        f"Years of two digits were read as {year} to {year + 99}." if "%y" in format else None,
        _stray_note(f"dates like {dates.example_date(format)}", strays),
    )


def _word_column(sample: _Sample) -> Column:
    """Unique dates or amounts that could not be read would otherwise pass for a key."""
    kind = _word_kind(sample)
    if kind is ColumnKind.CATEGORY or _KEY_NAME.search(sample.name):
        return Column(name=sample.name, kind=kind)
    if sample.matching(_ANY_DATE + r"($|[ ,T])") > 0.9:
        note = "These dates are read as text. Write them all like 2024-12-31."
    elif sample.matching(_ANY_DECIMAL) > 0.5:
        note = "These numbers are read as text. Write them with one decimal mark and no units."
    else:
        return Column(name=sample.name, kind=kind)
    return Column(name=sample.name, kind=ColumnKind.TEXT, note=note)


def _word_kind(sample: _Sample) -> ColumnKind:
    count = len(sample.distinct)
    if not count:
        return ColumnKind.CATEGORY
    words = pc.mean(pc.count_substring(sample.distinct, " ")).as_py() + 1
    if sample.unique and words < 3 and _KEY_NAME.search(sample.name):
        return ColumnKind.KEY
    if sample.unique and count >= 3 and sample.matching(r"^[!-~]*[0-9@][!-~]*$") >= 0.8:
        return ColumnKind.KEY
    varied = count > 0.5 * len(sample.cells)
    # Chinese, Japanese and Thai sentences have no spaces to count.
    phrases = words >= 3 or sample.matching(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{6}") > 0.5
    if (phrases and (varied or count > 100)) or (varied and count > 50) or words >= 8:
        return ColumnKind.TEXT
    return ColumnKind.CATEGORY
