"""A rule as an owner gives it, and when people's answers suspend it."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from rowcall.domain.conditions import MAX_CONDITIONS, Condition
from rowcall.domain.project_settings import ClassName

MAX_RULES = 200
FEWEST_CONTRADICTIONS = 3
"""People slip, so one or two answers suspend no rule."""


class RuleDraft(BaseModel):
    model_config = ConfigDict(extra="forbid")

    conditions: Annotated[
        list[Condition], Field(min_length=1, max_length=MAX_CONDITIONS, description="All must hold")
    ]
    label: ClassName | None = None


class NewRule(RuleDraft):
    label: ClassName


def is_refuted(agreed: int, contradicted: int) -> bool:
    return contradicted >= FEWEST_CONTRADICTIONS and contradicted > agreed
