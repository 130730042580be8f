"""Class names, and when two spellings are the same class."""

import re
import unicodedata

MAX_CLASSES = 200
MAX_CLASS_NAME = 200

_WHOLE_NUMBER_WITH_ZEROS = re.compile(r"([+-]?\d+)\.0+")


def class_name(text: str) -> str:
    """Tidy a spelling: no outer spaces, and 1.0 as 1, which is how data frames save a blank."""
    name = unicodedata.normalize("NFC", text.strip())
    whole = _WHOLE_NUMBER_WITH_ZEROS.fullmatch(name)
    return whole[1] if whole else name


def class_key(text: str) -> str:
    """Equal for all spellings of one class, and empty for a blank."""
    return class_name(text).casefold()
