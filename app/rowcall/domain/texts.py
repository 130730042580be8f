"""Types for the text and numbers that users send."""

from typing import Annotated

from pydantic import AfterValidator, Field, StringConstraints


def _without_nul(text: str) -> str:
    if "\0" in text:  # PostgreSQL cannot store it.
        raise ValueError("text cannot hold a NUL character")
    return text


Storable = Annotated[str, StringConstraints(max_length=20_000), AfterValidator(_without_nul)]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    AfterValidator(_without_nul),
]

MAX_ID = 2**31 - 1
Positive = Annotated[int, Field(ge=1, le=MAX_ID)]
