"""Finds how a column spells its dates."""

import re
from collections import Counter
from datetime import datetime

# The name that pandas gives to every ISO 8601 spelling together.
ISO = "ISO8601"
# Years of two digits start here. Tables hold more births before 1969 than dates after 2039.
FIRST_SHORT_YEAR = 1940

_MONTH_FIRST = ["%m/%d/%Y", "%m/%d/%y", "%m-%d-%Y", "%m-%d-%y", "%m.%d.%Y"]
_DAY_FIRST = ["%d/%m/%Y", "%d/%m/%y", "%d-%m-%Y", "%d-%m-%y"]
_OTHERS = [
    *("%d.%m.%Y", "%d.%m.%y", "%d. %m. %Y", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m-%d", "%Y年%m月%d日"),
    *("%Y. %m. %d", "%d. %m. %y", "%d.%m. %Y", "%Y년 %m월 %d일", "%d. %b %Y", "%d. %B %Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%d %b %y", "%d%b%Y", "%d/%b/%Y"),
    *("%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%A, %B %d, %Y", "%a, %d %b %Y"),
    *("%Y-%m", "%m/%Y", "%b %Y", "%B %Y"),
]
_DIGITS = {4: ["%Y"], 6: ["%Y%m", "%y%m%d"], 8: ["%Y%m%d", "%m%d%Y", "%d%m%Y"]}
_TIMES = [
    *(" %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z"),
    *(", %H:%M", ", %H:%M:%S", ", %I:%M:%S %p", " %H:%M:%S UTC", " %H:%M:%S.%f UTC"),
]
_DATE_LIKE = re.compile(r"\d[-/.年년] ?\d|[A-Za-z]{3}[-/ ]?\d\d?\b|[A-Za-z]{3}[-/ ]?\d{4}")
_ISO_START = re.compile(r"\d{4}-\d\d-\d\d")
_VERSION = re.compile(r"\d\.\d+\.\d\d|\d{1,3}\.\d\.\d\d")
_LEAST_SHARE = 0.9


def date_formats(cells: list[str], *, day_first: bool) -> list[str]:
    """The formats that read most of these distinct cells, the likeliest first."""
    if sum(map(_is_date_like, cells[:20])) < _LEAST_SHARE * len(cells[:20]):
        return []
    most, formats = _most_read(cells, _formats(day_first), cells[:3])
    return formats if most >= _LEAST_SHARE * len(cells) else []


def best_date_formats(cells: list[str], *, day_first: bool) -> list[str]:
    """For a column that is known to hold dates, however few of its cells do."""
    cells = [cell for cell in cells if len(cell) <= 40 and re.search(r"\d", cell)]
    probes = cells[:: len(cells) // 8 + 1]
    # Bare digits come last, and need their full length: strptime would read 2024 as 20-2-4.
    length = Counter(map(len, cells)).most_common(1)[0][0] if cells else 0
    return _most_read(cells, _formats(day_first) + _DIGITS.get(length, []), probes)[1]


def _formats(day_first: bool) -> list[str]:
    return [ISO, *_OTHERS, *(_DAY_FIRST + _MONTH_FIRST if day_first else _MONTH_FIRST + _DAY_FIRST)]


def spellings(format: str) -> list[str]:
    """The format, then its day with any other time or none: exports often leave out midnight."""
    if format == ISO:
        return [ISO]
    day = re.sub(",? %[HI].*", "", format).removesuffix(".")
    # Hungarian, Croatian and Korean close a date with a point, but not always before a time.
    days = [day, day + "."] if "." in day else [day]
    return list(dict.fromkeys([format, *(day + time for day in days for time in ["", *_TIMES])]))


def _with_usual_time(format: str, cells: list[str]) -> str:
    return max(spellings(format), key=lambda each: sum(_spells(cell, each) for cell in cells))


def _most_read(cells: list[str], formats: list[str], probes: list[str]) -> tuple[int, list[str]]:
    """How many cells the best formats read, and which they are."""
    counts = {
        format: sum(parses(cell, format) for cell in cells)
        for format in formats
        if any(parses(cell, format) for cell in probes)
    }
    most = max(counts.values(), default=0)
    best = (format for format, count in counts.items() if count == most)
    return most, [_with_usual_time(format, cells[:20]) for format in best]


def swaps_day_and_month(formats: list[str]) -> bool:
    return {format[:2] for format in formats} >= {"%d", "%m"}


def _is_date_like(cell: str) -> bool:
    return len(cell) <= 40 and bool(_DATE_LIKE.search(cell)) and not _VERSION.fullmatch(cell)


def parses(cell: str, format: str) -> bool:
    return any(_spells(cell, spelling) for spelling in spellings(format))


def _spells(cell: str, format: str) -> bool:
    try:
        if format == ISO:
            return bool(_ISO_START.match(cell) and datetime.fromisoformat(cell))
        return (":" in cell) == (":" in format) and bool(datetime.strptime(cell, format))
    except ValueError:
        return False


def example_date(format: str) -> str:
    return datetime(2024, 12, 31, 14, 30).strftime("%Y-%m-%d" if format == ISO else format).strip()
