from pydantic import BaseModel, ConfigDict


class Body(BaseModel):
    """A misspelled field is an error, not a default."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
