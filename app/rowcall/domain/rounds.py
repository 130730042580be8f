"""What one round of a method did, as the Overview and the API show it."""

from pydantic import BaseModel, Field


class ModelScore(BaseModel):
    name: str
    score: float | None = Field(description="Accuracy on human labels that it had not seen")
    selected: bool


class RoundReport(BaseModel):
    summary: str = Field(description="One sentence in the user's words")
    models: list[ModelScore] = []
    text_reading: str | None = Field(None, description="How the table's text was read")
    lead: str | None = None
    lead_reason: str | None = None
    sets: dict[str, int] = Field(default={}, description="Rows in each set, by the set's name")
    abstention: str | None = Field(None, description="Why the method labeled no rows itself")
