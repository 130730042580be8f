"""Numbers as people write them. One grammar serves single cells and whole columns."""

import math
import re

import pyarrow as pa
import pyarrow.compute as pc

from rowcall.tables.currencies import ALSO_WORDS, CURRENCY

# How a missing number or date is written, in lower case.
MISSING = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil"}
    | {"<na>", "\\n", "missing", "unknown", "inf", "+inf", "-inf", "infinity", "-infinity"}
    | {"#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)

_SPACES = " \u00a0\u202f\u2009"
_GAP = f"[{_SPACES}]*"
_MINUS = r"\-−–"
_EXPONENT = "(?:[eE][+-]?[0-9]+)?"
_SIDE = r"(?i:DR|CR)\.?"
# A minus or brackets, or a debit: DR (but not the currency IDR), or in German books S.
_NEGATIVE = rf"[({_MINUS}]|(?:^|[^I])(?i:DR)|[{_SPACES}]S$"
# Spelled like an amount, but more likely a code: CR2032, ISK204, TOP 10, 12 S.
CODE_LIKE = (
    rf"^(?:[A-Z]{{1,3}}-?[0-9]+|(?:{ALSO_WORDS}|{_SIDE}){_GAP}[0-9]+"
    rf"|[0-9]+{_GAP}(?:{ALSO_WORDS}|[SH]))$"
)


def number_grammar(decimal_comma: bool, currency: str, *, bookkeeping: bool) -> str:
    """Written so that Python and Arrow's RE2 read it alike.

    `bookkeeping` adds debits and credits, and the dash of 12,- that stands for no cents.
    """
    point, group = ",." if decimal_comma else ".,"
    group = f"[{group}'’{_SPACES}]"
    whole = f"(?:[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}|[0-9]+)"
    cents, opening, closing = "[0-9]*", r"\(", "[)-]"
    if bookkeeping:
        cents, opening = f"(?:[-–]{{1,2}}|{cents})", f"{opening}|{_SIDE}{_GAP}"
        closing += f"|{_GAP}{_SIDE}" + (f"|[{_SPACES}]+[SH]" if decimal_comma else "")
    return (
        rf"^(?:{opening}|[+{_MINUS}]{_GAP})?(?:{currency}{_GAP}[({_MINUS}]?)?"
        rf"(?:{whole}(?:[{point}]{cents})?|[{point}][0-9]+){_EXPONENT}"
        rf"(?:{_GAP}(?:%|{currency}))?(?:{closing})?$"
    )


def _grammars(currency: str) -> dict[bool, str]:
    """By whether the decimal mark is a comma."""
    return {comma: number_grammar(comma, currency, bookkeeping=True) for comma in (False, True)}


_GRAMMAR = _grammars(CURRENCY)
# The long list of currencies slows both engines, so each is spared it where no letter stands.
_WITHOUT_LETTERS = _grammars(r"\$")
_COMPILED = {
    comma: re.compile(grammar) for comma, grammar in _grammars(f"(?:(?![%-@]){CURRENCY})").items()
}
# Of a cell that the grammar has accepted. The point of "Rs.5" or "DR.5" is no decimal mark.
_PARTS = (
    r"^(?P<before>(?:(?:[a-zа-я/]|[CD]R)\.|[^0-9.,])*)"
    rf"(?P<digits>(?:[.,][-–]+|[0-9.,'’{_SPACES}])+)(?P<exponent>{_EXPONENT})(?P<after>.*)$"
)
_GROUPING = {False: "[^0-9.]", True: "[^0-9,]"}
_DIGIT, _CODE_LIKE = re.compile("[0-9]"), re.compile(CODE_LIKE)


def parse_number(text: str, decimal_comma: bool) -> float | None:
    """Read one cell. Units are dropped, so 12% is 12."""
    value = float(plain_number(text, decimal_comma) or "nan")
    return value if math.isfinite(value) else None


def plain_number(text: str, decimal_comma: bool) -> str | None:
    """As Python writes a number, with all of its digits."""
    text = text.strip()
    parts = _COMPILED[decimal_comma].match(text) and re.match(_PARTS, text)
    if not parts:
        return None
    digits = re.sub(_GROUPING[decimal_comma], "", parts["digits"]).replace(",", ".")
    sign = "-" if re.search(_NEGATIVE, f"{parts['before']} {parts['after']}") else ""
    return f"{sign}{digits}{parts['exponent']}"


def is_number(text: str) -> bool:
    return _reads_as_number(text := text.strip()) and not _CODE_LIKE.match(text)


def could_be_number(text: str) -> bool:
    return (text := text.strip()).lower() in MISSING or _reads_as_number(text)


def _reads_as_number(text: str) -> bool:
    point, comma = _COMPILED.values()
    return bool(_DIGIT.search(text) and (point.match(text) or comma.match(text)))


def spell_numbers(cells: pa.Array, decimal_comma: bool) -> pa.Array:
    """Which of these trimmed cells are numbers with the given decimal mark."""
    has_letters = pc.any(pc.match_substring_regex(cells, "[^ -@e]")).as_py()
    grammar = _GRAMMAR if has_letters else _WITHOUT_LETTERS
    return pc.match_substring_regex(cells, grammar[decimal_comma])


def parse_numbers(cells: pa.Array, decimal_comma: bool) -> pa.Array:
    """Read a column as `parse_number` would, with nulls for what is not a number."""
    values = None if decimal_comma else _plain_numbers(cells)
    if values is None:
        encoded = pc.dictionary_encode(pc.utf8_trim_whitespace(cells))
        values = _spelled_numbers(encoded.dictionary, decimal_comma).take(encoded.indices)
    return pc.if_else(pc.is_finite(values), values, None)


def _plain_numbers(cells: pa.Array) -> pa.Array | None:
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    try:
        pc.cast(cells[:1000], pa.float64())  # A cast that fails is slow for each bad cell.
        return pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        return None


def _spelled_numbers(cells: pa.Array, decimal_comma: bool) -> pa.Array:
    numbers = pc.if_else(spell_numbers(cells, decimal_comma), cells, None)
    before, digits, exponent, after = pc.extract_regex(numbers, _PARTS).flatten()
    digits = pc.replace_substring_regex(digits, _GROUPING[decimal_comma], "")
    plain = pc.binary_join_element_wise(pc.replace_substring(digits, ",", "."), exponent, "")
    values = pc.cast(plain, pa.float64())
    negative = pc.match_substring_regex(pc.binary_join_element_wise(before, after, " "), _NEGATIVE)
    return pc.if_else(negative, pc.negate(values), values)
