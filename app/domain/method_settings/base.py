from fractions import Fraction

from pydantic import BaseModel, ConfigDict


class MethodSettings(BaseModel):
    """Give each field a one-sentence description: the pages show it."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def budget_count(budget: float, rows: int) -> int:
    """A count as it is, or a share of the rows. As floats, 0.29 × 100 would round down to 28."""
    return int(budget if budget >= 1 else Fraction(str(budget)) * max(rows, 0))
