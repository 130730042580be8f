"""Dates before 1900. They are stored as a count of days below 1, which calamine gives as a time."""

import html
import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta

Moment = date | timedelta | float

# The formats that xlsx knows by number alone.
_BUILT_IN = dict.fromkeys((14, 15, 16, 17, 22), "d") | dict.fromkeys((18, 19, 20, 21, 45, 47), "h")
_LITERAL = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|(?i:general|AM/PM)')
_TO_VALUE = rb"""["'][^>]*>\s*(?:<(?:\w+:)?f\b[^>]*>(?:[^<]*</[^>]*>)?\s*)?<(?:\w+:)?v>"""
_PLACE = re.compile(rb"""\sr=["']([A-Z]+)(\d+)""")


def early_moment(days: float, *, is_date: bool, from_1904: bool) -> Moment:
    """What a spreadsheet that has such dates shows. A time below zero is a duration."""
    try:
        span = timedelta(milliseconds=round(days * 86_400_000))
        if not is_date:
            return span
        moment = (datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)) + span
    except OverflowError:
        return days
    return moment.date() if days.is_integer() else moment


class EarlyCells:
    """Finds such cells in the XML of an xlsx sheet, given that of the workbook's styles."""

    def __init__(self, styles: str, *, from_1904: bool) -> None:
        self._from_1904 = from_1904
        self._is_date = {
            b"%d" % style: bool(re.search("[dy]|mmm", code))
            for style, code in enumerate(_format_codes(styles))
            if re.search("[dymhs]", code)
        }
        # A bare fraction is far more often a time than one of 30 December 1899.
        days = rb"(-[\d.eE+-]+|0(?:\.%b+)?)<" % (rb"\d" if from_1904 else b"0")
        self._cell = re.compile(rb"""s=["'](%b)""" % b"|".join(self._is_date) + _TO_VALUE + days)

    def among(self, cells: bytes) -> Iterator[tuple[bytes, int, Moment]]:
        """Each with its column's letters and its row's number."""
        for found in self._cell.finditer(cells) if self._is_date else ():
            is_date, days = self._is_date[found[1]], float(found[2])
            place = _PLACE.search(cells, cells.rfind(b"<", 0, found.start()), found.end())
            if place and (is_date or days < 0):
                moment = early_moment(days, is_date=is_date, from_1904=self._from_1904)
                yield place[1], int(place[2]), moment


def _format_codes(styles: str) -> list[str]:
    """For each style of cells, its number format without the text that it only shows."""

    def elements(group: str, name: str) -> list[dict[str, str]]:
        found = re.search(rf"(?s){group}\b.*{group}>", styles)
        tags = re.findall(
            rf"<(?:\w+:)?{name}\b((?:\s+[\w:]+=\"[^\"]*\")*)", found[0] if found else ""
        )
        return [dict(re.findall(r'(\w+)="([^"]*)"', tag)) for tag in tags]

    codes = {str(number): code for number, code in _BUILT_IN.items()} | {
        each.get("numFmtId", ""): _LITERAL.sub(
            "", html.unescape(each.get("formatCode", ""))
        ).lower()
        for each in elements("numFmts", "numFmt")
    }
    return [codes.get(each.get("numFmtId", ""), "") for each in elements("cellXfs", "xf")]
