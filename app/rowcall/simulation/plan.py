"""What to simulate, and what came of it."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from rowcall.domain.audit import USUAL_RECALL, Certificate, Goal
from rowcall.domain.errors import InvalidInput
from rowcall.domain.method_settings import DEFAULT_METHOD, SIMULATED_METHODS, parse_method_settings
from rowcall.domain.method_settings.base import MethodSettings


class Plan(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    method: str = DEFAULT_METHOD
    settings: dict[str, Any] = {}
    seed: int = Field(0, ge=0, lt=2**32)
    initial: int | None = Field(None, ge=1)
    budget: float | None = Field(None, ge=0)
    test_share: float = Field(0, ge=0, lt=1)
    target_accuracy: float | None = Field(None, gt=0, le=1)
    find: str | None = None
    recall: float = Field(USUAL_RECALL, gt=0, le=1)
    description: str = ""
    """Of the class that is sought."""
    batch: int | None = Field(None, ge=1)
    audit: bool = False
    error_rate: float = Field(0, ge=0, lt=1)
    file_error_rate: float | None = Field(None, ge=0, le=1)
    second_look: bool = True
    reask: bool = False
    suggestion_column: str | None = None
    suggestion_confidence_column: str | None = None

    @model_validator(mode="after")
    def _confidence_has_suggestions(self) -> Self:
        if self.suggestion_confidence_column and not self.suggestion_column:
            raise ValueError("a column of confidences needs a column of suggestions")
        return self

    @model_validator(mode="after")
    def _has_one_goal(self) -> Self:
        if self.find is None and self.model_fields_set & {"recall", "description"}:
            raise ValueError("a recall or a description needs a class to find")
        if self.find is not None and self.target_accuracy is not None:
            raise ValueError("give either a class to find or a target accuracy")
        if self.find is not None and self.method != DEFAULT_METHOD:
            raise ValueError(f"only the method {DEFAULT_METHOD} finds a class")
        return self

    @property
    def suggestion_columns(self) -> list[str]:
        return list(filter(None, [self.suggestion_column, self.suggestion_confidence_column]))

    @property
    def goal(self) -> Goal:
        return Goal(self.target_accuracy, self.audit, self.second_look, self.reask, self.recall)

    def method_settings(self) -> MethodSettings:
        """The method's settings, with `initial` and `budget` among them."""
        shared = {"starting_labels": self.initial, "budget": self.budget}
        values = dict(self.settings)
        for name, value in shared.items():
            if value is not None:
                if name in values:
                    raise InvalidInput(f"{name} is given both as an option and as a setting.")
                values[name] = value
        return parse_method_settings(self.method, values, SIMULATED_METHODS)


class Search(BaseModel):
    """Against the file's labels."""

    class_rows: int
    found: int
    recall: float
    labels_to_target: int | None = Field(description="Human labels until that recall was reached")
    curve: list[tuple[int, float]] = Field(description="Human labels and the recall, at each find")


class Result(BaseModel):
    method: str
    seed: int
    rows: int = Field(description="Rows to label, held-out rows excluded")
    human_labels: int = Field(description="Starting labels and second looks included")
    self_labels: int
    wrong_self_labels: int
    table_accuracy: float
    test_balanced_accuracy: float | None
    seconds: float
    stopped: str
    curve: list[tuple[int, float]] = Field(description="Human labels, and the table accuracy then")
    search: Search | None = None
    certificate: Certificate | None = None
    note: str | None = Field(None, description="What fell short of a usual run")


class Standing(BaseModel):
    human_labels: int
    table_accuracy: dict[str, float] = Field(description="By method, unless it stopped earlier")


class Comparison(BaseModel):
    results: list[Result]
    standings: list[Standing]

    @classmethod
    def of(cls, results: list[Result]) -> Comparison:
        """Side by side at each number of labels where every method still running was scored."""
        curves = {result.method: dict(result.curve) for result in results}
        standings = []
        for given in sorted(set().union(*curves.values())):
            running = {name: curve for name, curve in curves.items() if given <= max(curve)}
            if all(given in curve for curve in running.values()):
                accuracy = {name: curve[given] for name, curve in running.items()}
                standings.append(Standing(human_labels=given, table_accuracy=accuracy))
        return cls(results=results, standings=standings)
