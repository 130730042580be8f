"""Class names, and when two spellings are the same class."""

import json
import re
import unicodedata
from collections.abc import Collection

from rowcall.domain.errors import InvalidInput

MAX_CLASSES = 200
MAX_CLASS_NAME = 200

_WHOLE_NUMBER_WITH_ZEROS = re.compile(r"([+-]?\d+)\.0+")
# A list as JSON, Python or numpy writes it. numpy leaves out the commas.
_ITEM = (
    r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
    r"|-?\d++(?:\.\d*+)?|(?i:true|false|null|none|nan)"
)
_LIST = re.compile(rf"\[\s*+(?:(?:{_ITEM})(?:[,\s]++|(?=\])))*+\]")
_AS_JSON = {'"': '\\"', "\\'": "'", "\\x": "\\u00"}


def class_name(text: str) -> str:
    """Tidy a spelling: no outer spaces, and 1.0 as 1, which is how data frames save a blank."""
    name = unicodedata.normalize("NFC", text.strip())
    whole = _WHOLE_NUMBER_WITH_ZEROS.fullmatch(name)
    return whole[1] if whole else name


def class_key(text: str) -> str:
    """Equal for all spellings of one class, and empty for a blank."""
    return class_name(text).casefold()


def label_in(cell: str, known: Collection[str] = ()) -> str:
    """The label that a file's cell gives: ["billing"] is billing, and [] is a blank.

    `known` holds the keys of the project's classes. A class may be named like a list.
    """
    text = cell.strip()
    if not _LIST.fullmatch(text) or class_key(text) in known:
        return cell
    labels = {class_key(label): label for label in map(_item_text, re.findall(_ITEM, text))}
    labels.pop("", None)
    if len(labels) > 1:
        raise InvalidInput(
            f"The label {text[:80]} is a list of {len(labels)} labels, and a row takes one. "
            "Keep one of them, or empty the cell. If it is the name of one class, add that class."
        )
    return next(iter(labels.values()), "")


def _item_text(item: str) -> str:
    if item[0] not in "\"'":
        return "" if item.lower() in ("null", "none", "nan") else item
    # JSON and Python escape nearly alike.
    inner = re.sub(r'\\.|"', lambda found: _AS_JSON.get(found[0], found[0]), item[1:-1])
    try:
        text: str = json.loads(f'"{inner}"', strict=False)
        text.encode()  # Half an emoji cannot be stored.
    except ValueError:
        return item[1:-1]
    return text
