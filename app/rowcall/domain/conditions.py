"""What a rule, or a filter on Rows, asks of a row's cells."""

import json
import sys
from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    Json,
    TypeAdapter,
    model_validator,
)

from rowcall.domain.parsing import parse
from rowcall.domain.texts import Storable

TESTS = ("equals", "contains", "at_least", "at_most")
MAX_CONDITIONS = 20


def _checked(value: object) -> object:
    """One message, where a union would give one for each of its types."""
    if isinstance(value, str):
        return _TEXT.validate_python(value)
    if isinstance(value, int | float) and abs(value) <= sys.float_info.max:
        return value
    raise ValueError("a value is text, a finite number, true or false")


_TEXT: TypeAdapter[str] = TypeAdapter(Storable)
# A number stays one: as text, 1.234 would be a thousand in a column with decimal commas.
_Value = Annotated[str | bool | int | float, BeforeValidator(_checked)]


class Condition(BaseModel):
    """It has one of the four tests."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    column: Storable
    equals: _Value | None = Field(None, description='"" is a blank cell')
    contains: _Value | None = Field(None, description="Plain text, in any case")
    at_least: _Value | None = Field(None, description="A number or a date")
    at_most: _Value | None = Field(None, description="A number or a date")

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if sum(getattr(self, each) is not None for each in TESTS) != 1:
            raise ValueError(f"a condition has exactly one of {', '.join(TESTS)}")
        if self.contains == "":
            raise ValueError("contains needs some text")
        return self

    @property
    def test(self) -> str:
        return next(each for each in TESTS if getattr(self, each) is not None)

    @property
    def given(self) -> str | float:
        given: str | float = getattr(self, self.test)
        return given

    @property
    def value(self) -> str:
        """As text."""
        return str(self.given).lower() if isinstance(self.given, bool) else str(self.given)


Conditions = Annotated[list[Condition], Field(max_length=MAX_CONDITIONS)]
"""All must hold."""


class _Where(BaseModel):
    where: Json[Conditions]


def from_where(text: str) -> list[Condition]:
    """Of the JSON list in an address, where no text means no condition."""
    return parse(_Where, {"where": text or "[]"}).where


def to_where(conditions: Iterable[Condition]) -> str:
    given = [each.model_dump(exclude_none=True) for each in conditions]
    return json.dumps(given, ensure_ascii=False, separators=(",", ":")) if given else ""
