"""Errors that a user can act on. The message names the cause and the fix."""

from collections.abc import Iterable, Mapping
from typing import Any


class RowcallError(Exception):
    """Shown to the user as it is, so the message must hold nothing secret."""


class InvalidInput(RowcallError):
    pass


class TooLarge(InvalidInput):
    pass


class NotSignedIn(RowcallError):
    pass


class Forbidden(RowcallError):
    pass


class NotFound(RowcallError):
    pass


class Conflict(RowcallError):
    """The request is fine, but not in the current state."""


class Throttled(RowcallError):
    pass


class Unavailable(RowcallError):
    """The installation cannot do this now; the same request may work later."""


def explain(faults: Iterable[Mapping[str, Any]]) -> str:
    """Turn pydantic's list of faults into one sentence for each."""
    sentences = []
    for fault in faults:
        place = ".".join(str(part) for part in fault["loc"] if part not in ("body", "query"))
        cause = fault["msg"].removeprefix("Value error, ").rstrip(".")
        if fault["type"] == "extra_forbidden":
            cause = "there is no such setting or field"
        sentences.append(f"{place}: {cause}." if place else f"{cause}.")
    return " ".join(sentences[:5])


def listed(names: Iterable[str], most: int = 12) -> str:
    """Quote names for a message, cutting a long list or a long name short."""
    quoted = [f'"{name[:60]}"'.replace("\0", " ") for name in names]  # PostgreSQL takes no NUL.
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
