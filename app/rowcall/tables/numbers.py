"""Numbers as people write them. One grammar serves single cells and whole columns."""

import math
import re

import pyarrow as pa
import pyarrow.compute as pc

# How a missing number or date is written, in lower case.
MISSING = frozenset(
    {"", "?", "-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "nil"}
    | {"<na>", "\\n", "missing", "unknown", "inf", "+inf", "-inf", "infinity", "-infinity"}
    | {"#n/a", "#nv", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)

_SPACES = " \u00a0\u202f\u2009"
_GAP = f"[{_SPACES}]*"
_MINUS = r"\-−–"
_CURRENCY = r"(?:(?:US|R|A|C)?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|PLN|kr\.?|zł|Kč)"
_NEGATIVE = f"[({_MINUS}]"


def _grammar(point: str, group: str) -> str:
    """Written so that Python and Arrow's RE2 read it alike."""
    group = f"[{group}'’{_SPACES}]"
    whole = f"(?:[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}|[0-9]+)"
    return (
        rf"^(?P<before>(?:\(|[+{_MINUS}]{_GAP})?(?:{_CURRENCY}{_GAP}[({_MINUS}]?)?)"
        rf"(?P<digits>{whole}(?:[{point}][0-9]*)?|[{point}][0-9]+)"
        r"(?P<exponent>(?:[eE][+-]?[0-9]+)?)"
        rf"(?:{_GAP}(?:%|{_CURRENCY}))?(?P<after>[)-]?)$"
    )


# Each is keyed by whether the decimal mark is a comma.
_GRAMMAR = {False: _grammar(".", ","), True: _grammar(",", ".")}
_GROUPING = {False: "[^0-9.]", True: "[^0-9,]"}
_COMPILED = {comma: re.compile(grammar) for comma, grammar in _GRAMMAR.items()}


def parse_number(text: str, decimal_comma: bool) -> float | None:
    """Read one cell. Units are dropped, so 12% is 12."""
    parts = _COMPILED[decimal_comma].match(text.strip())
    if not parts:
        return None
    digits = re.sub(_GROUPING[decimal_comma], "", parts["digits"]).replace(",", ".")
    value = float(digits + parts["exponent"])
    if not math.isfinite(value):
        return None
    return -value if re.search(_NEGATIVE, parts["before"] + parts["after"]) else value


def is_number(text: str) -> bool:
    return any(grammar.match(text.strip()) for grammar in _COMPILED.values())


def could_be_number(text: str) -> bool:
    return text.strip().lower() in MISSING or is_number(text)


def spell_numbers(cells: pa.Array, decimal_comma: bool) -> pa.Array:
    """Which of these trimmed cells are numbers with the given decimal mark."""
    return pc.match_substring_regex(cells, _GRAMMAR[decimal_comma])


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
    before, digits, exponent, after = pc.extract_regex(cells, _GRAMMAR[decimal_comma]).flatten()
    digits = pc.replace_substring_regex(digits, _GROUPING[decimal_comma], "")
    plain = pc.binary_join_element_wise(pc.replace_substring(digits, ",", "."), exponent, "")
    values = pc.cast(plain, pa.float64())
    negative = pc.match_substring_regex(pc.binary_join_element_wise(before, after, ""), _NEGATIVE)
    return pc.if_else(negative, pc.negate(values), values)
