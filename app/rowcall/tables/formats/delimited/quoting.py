"""The ways in which programs quote cells. Each parts lines into records, or raises `csv.Error`."""

import csv
import re
from collections.abc import Callable, Iterator
from functools import cache, partial

Quoting = Callable[[Iterator[str], str], Iterator[list[str]]]


def standard(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """RFC 4180: a quote inside a quoted cell is doubled."""
    return csv.reader(lines, delimiter=separator, strict=True)


def padded(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """Spaces or tabs stand outside the quotes. Banks add them to keep Excel from converting."""
    closing = r'((?<!")(?:"")*"|(?:^|SEP)"")PAD+(?=END)|(?<=SEP)(?= *\t)PAD+(?=")'
    tight = partial(_compiled(closing, separator).sub, r"\1")
    return csv.reader(map(tight, lines), delimiter=separator, skipinitialspace=True, strict=True)


def backslashed(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """As MySQL, Spark and PHP write. A backslash that escapes nothing stays, as in a path."""
    keep = partial(re.compile(r'(\\[\\"])|\\').sub, lambda found: found[1] or r"\\")
    return csv.reader(map(keep, lines), delimiter=separator, escapechar="\\", strict=True)


def unquoted(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """Every quote is text."""
    return csv.reader(lines, delimiter=separator, quoting=csv.QUOTE_NONE)


def unescaped(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """Inner quotes were left as they are: `"Green" roofs`, or `"a 24" screen"`."""
    cell = _compiled(
        r'(?:(?P<bare>(?!")TEXT*|"(?:(?!")TEXT)*"(?:(?!")TEXT)+)|"(?P<quoted>.*?)"(?!SEP ))'
        r"(?:(?P<more>SEP)|[\r\n]*\Z)",
        separator,
    )
    for line in lines:
        cells, at = [], 0
        while found := cell.match(line, at):
            cells.append(found["bare"] or (found["quoted"] or "").replace('""', '"'))
            at = found.end()
            if not found["more"]:
                break
        else:
            raise csv.Error
        yield cells


def without_formulas(line: str, separator: str) -> str:
    """Turn `="00123"`, which keeps Excel from dropping the zeros, into a plain quoted cell."""
    if not (line.startswith('="') or f'{separator}="' in line or '"=""' in line):
        return line
    # The last choice passes over other quoted cells, whatever they hold.
    cell = r'(?:^|(?<=SEP))(?:=("[^"]*")|"="("[^"]*")""|"(?:[^"]++|"")*+")(?=PAD*END)'
    return _compiled(cell, separator).sub(lambda found: found[1] or found[2] or found[0], line)


@cache
def _compiled(template: str, separator: str) -> re.Pattern[str]:
    mark, blanks = re.escape(separator), " \t".replace(separator, "")
    parts = {"SEP": mark, "PAD": f"[{blanks}]", "END": rf"(?:{mark}|[\r\n]|\Z)"}
    parts["TEXT"] = rf"[^{mark}\r\n]"
    return re.compile(re.sub("SEP|PAD|END|TEXT", lambda name: parts[name[0]], template))
