from pydantic import Field, field_validator

from app.domain.method_settings.base import MethodSettings


class AutoSettings(MethodSettings):
    starting_labels: int = Field(
        20, ge=1, le=1_000_000, description="How many typical rows to ask about first."
    )
    budget: float | None = Field(
        None,
        ge=0,
        description="The most answers to ask for after the starting labels: a count, or below 1 "
        "a share of the other rows; no limit if left out.",
    )
    tabpfn: bool = Field(False, description="Add TabPFN to the models, where it can run.")

    @field_validator("budget")
    @classmethod
    def _is_whole(cls, budget: float | None) -> float | None:
        if budget and budget > 1 and not budget.is_integer():
            raise ValueError("give a whole number of answers, or a share below 1")
        return budget
