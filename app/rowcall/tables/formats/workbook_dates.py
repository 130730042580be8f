"""Dates before 1900. They are stored as a count of days below 1, which calamine gives as a time."""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from xml.etree.ElementTree import Element

# The formats that xlsx knows by number alone.
_BUILT_IN = dict.fromkeys(map(str, (14, 15, 16, 17, 22)), "d") | dict.fromkeys(
    map(str, (18, 19, 20, 21, 45, 47)), "h"
)
_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general|AM/PM)')
_BELOW_ONE = re.compile(
    rb"c( [^>]*)>\s*(?:<(?:\w+:)?f\b[^>]*>(?:[^<]*</[^>]*>)?\s*)?"
    rb"<(?:\w+:)?v>(-[\d.eE+-]+|0(?:\.\d+)?)<"
)
_STYLE = re.compile(rb"""\ss=["'](\d+)""")
_PLACE = re.compile(rb"""\sr=["']([A-Z]+)(\d+)""")


def date_styles(styles: Element) -> dict[int, bool]:
    """The styles of an xlsx workbook that show a date (true) or only a time (false)."""
    codes = _BUILT_IN | {
        each.get("numFmtId", ""): _LITERAL.sub("", each.get("formatCode", "")).lower()
        for each in styles.iterfind("{*}numFmts/*")
    }
    shown = [codes.get(each.get("numFmtId", ""), "") for each in styles.iterfind("{*}cellXfs/*")]
    return {
        style: bool(re.search("[dy]|mmm", code))
        for style, code in enumerate(shown)
        if re.search("[dymhs]", code)
    }


def early_cells(cells: bytes, styles: dict[int, bool]) -> Iterator[tuple[bytes, int, float, bool]]:
    """From a sheet's XML: the column's letters, the row, the days, and whether it is a date."""
    for attributes, days in _BELOW_ONE.findall(cells):
        style = _STYLE.search(attributes)
        is_date = styles.get(int(style[1]) if style else 0)
        is_early = is_date or (is_date is not None and days.startswith(b"-"))
        if is_early and (place := _PLACE.search(attributes)):
            yield place[1], int(place[2]), float(days), bool(is_date)


def early_moment(days: float, *, is_date: bool, from_1904: bool) -> date | timedelta | float:
    """What a spreadsheet that has such dates shows. A time below zero is a duration."""
    try:
        span = timedelta(milliseconds=round(days * 86_400_000))
        if not is_date:
            return span
        moment = (datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)) + span
    except OverflowError:
        return days
    return moment.date() if days.is_integer() else moment
