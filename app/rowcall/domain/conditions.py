"""What a rule, or a filter on Rows, asks of a row's cells."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rowcall.domain.texts import Storable

TESTS = ("equals", "contains", "at_least", "at_most")
MAX_CONDITIONS = 20

_Value = Annotated[Storable, Field(coerce_numbers_to_str=True)]


class Condition(BaseModel):
    """It has one of the four tests."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True)

    column: Storable
    equals: _Value | None = Field(None, description='"" is a blank cell')
    contains: _Value | None = Field(None, min_length=1)
    at_least: _Value | None = Field(None, description="A number or a date")
    at_most: _Value | None = Field(None, description="A number or a date")

    @model_validator(mode="after")
    def _has_one_test(self) -> Self:
        if sum(getattr(self, each) is not None for each in TESTS) != 1:
            raise ValueError(f"a condition has exactly one of {', '.join(TESTS)}")
        return self

    @property
    def test(self) -> str:
        return next(each for each in TESTS if getattr(self, each) is not None)

    @property
    def value(self) -> str:
        return str(getattr(self, self.test))


Conditions = Annotated[list[Condition], Field(max_length=MAX_CONDITIONS)]
"""All must hold."""
