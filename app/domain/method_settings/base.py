from pydantic import BaseModel, ConfigDict


class MethodSettings(BaseModel):
    """Give each field a one-sentence description: the pages show it."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
