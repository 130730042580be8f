from fractions import Fraction
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field


def _count_or_share(budget: float) -> float:
    if budget > 1 and not budget.is_integer():
        raise ValueError("give a whole number of answers, or a share below 1")
    return budget


Budget = Annotated[float, Field(ge=0), AfterValidator(_count_or_share)]
StartingLabels = Annotated[int, Field(ge=1, le=1_000_000)]


class MethodSettings(BaseModel):
    """Give each field a one-sentence description: the pages show it."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    starting_labels: StartingLabels = 20
    budget: Budget | None = Field(
        None,
        description="The most answers to ask for after the starting labels: a count, or below 1 "
        "a share of the other rows; no limit if left out.",
    )

    def free_labels(self, imported: int) -> int:
        """Those that cost no budget."""
        return max(self.starting_labels, imported)

    def most_labels(self, rows: int, imported: int) -> int:
        free = self.free_labels(imported)
        return free + (rows if self.budget is None else budget_count(self.budget, rows - free))


def budget_count(budget: float, rows: int) -> int:
    """A count as it is, or a share of the rows. As floats, 0.29 × 100 would round down to 28."""
    return int(budget if budget >= 1 else Fraction(str(budget)) * max(rows, 0))
