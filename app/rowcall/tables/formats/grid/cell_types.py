"""What one cell looks like, as far as that tells rows from names and remarks."""

import re
from enum import Enum, auto
from functools import lru_cache
from itertools import pairwise

from rowcall.tables.numbers import MISSING, is_number, parse_number


class CellType(Enum):
    BLANK = auto()
    NUMBER = auto()
    DATE = auto()
    CODE = auto()
    WORDS = auto()


VALUES = frozenset({CellType.NUMBER, CellType.DATE, CellType.CODE})

_DATE = re.compile(
    r"(\d{1,4}[-/.年년] ?\d\d?[-/.月월] ?\d{1,4}|\d\d?\.?[-/ ]?[^\W\d]{3,9}\.?[-/ ]?\d{2,4}"
    r"|([^\W\d]{3,9},? ){1,2}\d\d?,? \d{4}|\d\d?:\d\d)([\dT:.,+Z日일 -]|[AP]M|UTC|GMT)*"
)
_CODE = re.compile(r"\S+@\S+|\w+://\S+|(?=[!-~]+$)(?:[^\d\s]*\d){4}\S*")
_DIGIT = re.compile(r"\d")
_YEAR = re.compile(r"(19|20)\d\d")
# Scripts that put no spaces between words: Thai, Japanese and Chinese.
_WORD = re.compile(r"[\u0e00-\u0e7f]{1,6}|[\u3040-\u30ff]{1,4}|[\u4e00-\u9fff]{1,2}|\S+")
_USUAL_NAME = re.compile(
    r"(.{0,20}[ _])?(id|key|name|label|class|category|type|tag|target|text|title|sentence|comment"
    r"|review|feedback|message|description|question|answer|response|content|body|query|note|date"
    r"|subject|summary|abstract|complaint|reason|remark|tweet|utterance|person|company"
    r"|amount|payee|city|country|address|status|texte?|texto|datum|fecha|nom|nombre|kategorie)s?"
    r"|.{0,4}(文本|内容|标签|类别|评论|名称)",
    re.IGNORECASE,
)
_TOTAL = re.compile(
    r"(\w+ )?(sub)?(tota(l|ls|le|al|ux|lt)|sum|summe|gesamt\w*|summa|suma|som[am]|razem|celkem"
    r"|összesen|yhteensä|toplam|итого|всего)( \w+)?:?|\w{0,4}([合总總小][计計]|합계)\w{0,4}[:：]?"
    r"|\(?\d+ (rows?|records?)( \w+)?\)?\.?",
    re.IGNORECASE,
)
_NOTE = re.compile(r"[^:：]{1,30}(:\s|:$|：)|[-=_*]{3}|[#*©]")


def cell_type(cell: str) -> CellType:
    """Spellings of "missing", such as NA, are blank."""
    return _short_cell_type(cell) if len(cell := cell.strip()) <= 200 else CellType.WORDS


@lru_cache(maxsize=2**14)
def _short_cell_type(cell: str) -> CellType:
    if cell.lower() in MISSING:
        return CellType.BLANK
    if _DATE.fullmatch(cell) and not cell.isdigit():
        return CellType.DATE
    if is_number(cell.lstrip("<>≤≥~")):
        return CellType.NUMBER
    return CellType.CODE if _CODE.fullmatch(cell) else CellType.WORDS


def form(cell: str) -> tuple[CellType, bool, bool]:
    """Finer than the type: " Jones" is unlike "Paris", and so is "yes"."""
    return cell_type(cell), cell.startswith(" "), cell[:1].isupper()


def word_count(cell: str) -> int:
    return len(_WORD.findall(cell[:200]))


def digit_mask(cell: str) -> str:
    return _DIGIT.sub("0", cell)


def is_year(cell: str) -> bool:
    return bool(_YEAR.fullmatch(cell.strip()))


def is_usual_name(cell: str) -> bool:
    """Not "Change my address", although it ends in one."""
    return bool(_USUAL_NAME.fullmatch(cell.strip())) and word_count(cell) <= 2 + (
        cell.istitle() or " " not in cell
    )


def is_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell.strip()))


def is_note(cell: str) -> bool:
    """As in "Source: census", a footnote or a rule of dashes."""
    return bool(_NOTE.match(cell.strip()))


def is_series(cells: list[str], least: int = 8) -> bool:
    """Whether a line's numbers count up, as names do: 0, 1, 2, or the bands of a spectrum.

    Uneven steps may be chance, unless there are `least` numbers.
    """
    numbers = [number for cell in cells if (number := parse_number(cell, False)) is not None]
    steps = {round(later - earlier, 6) for earlier, later in pairwise(numbers)}
    is_even = len(steps) == 1 and (
        len(numbers) > 3 or (steps == {1} and len(numbers) > 2 * numbers[0])
    )
    return (is_even or len(numbers) >= least) and min(steps) > 0


def holds_values(cells: list[str]) -> bool:
    """Whether the line has too many numbers, dates and codes to be names."""
    values = [cell for cell in cells if cell_type(cell) in VALUES and not is_year(cell)]
    return 4 * len(values) >= sum(bool(cell.strip()) for cell in cells) and not is_series(values)
