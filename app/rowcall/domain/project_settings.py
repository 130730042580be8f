"""What an owner chooses when making a project."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from rowcall.domain.audit import USUAL_RECALL
from rowcall.domain.classes import MAX_CLASS_NAME, MAX_CLASSES, class_key, class_name
from rowcall.domain.columns import ColumnKind, ReadOptions
from rowcall.domain.errors import InvalidInput, listed
from rowcall.domain.method_settings import DEFAULT_METHOD
from rowcall.domain.texts import Name, Storable

ClassName = Annotated[
    Storable,
    Field(max_length=MAX_CLASS_NAME, coerce_numbers_to_str=True),
    AfterValidator(class_name),
]
Target = Annotated[float, Field(gt=0, le=1)]
MAX_LABEL_VALUES = 5 * MAX_CLASSES


def _require_distinct(names: Iterable[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if not name:
            raise ValueError("a class needs a name")
        if class_key(name) in seen:
            raise ValueError(f"{listed([name])} is named twice (case does not count)")
        seen.add(class_key(name))


def _sound_values(values: dict[str, str | None]) -> dict[str, str | None]:
    if "" in map(class_key, values) or "" in values.values():
        raise ValueError("a blank is no label, and null stands for that")
    _require_distinct(values)
    return values


LabelValues = Annotated[
    dict[Storable, ClassName | None],
    Field(
        max_length=MAX_LABEL_VALUES,
        description="The class that a value in a file's label column stands for. Null is no label",
    ),
    AfterValidator(_sound_values),
]


class Find(BaseModel):
    """The goal is to find the rows of one class, in place of `target_accuracy`."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, serialize_by_alias=True)

    name: ClassName = Field(alias="class")
    recall: Target = Field(USUAL_RECALL, description="The share of its rows that must be found")

    @classmethod
    def of(cls, name: str, recall: float) -> Find:
        return cls.model_validate({"class": name, "recall": recall})


def require_method_can_find(method: str) -> None:
    if method != DEFAULT_METHOD:
        raise InvalidInput(
            f"Finding a class (`find`) needs the method {listed([DEFAULT_METHOD])}, "
            f"not {listed([method])}. Change the `method`, or label every row."
        )


def _require_one_goal(find: Find | None, target_accuracy: float | None) -> None:
    if find and target_accuracy:
        raise ValueError("`find` takes the place of `target_accuracy`, so give only one of them")


class ProjectSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    classes: list[ClassName] | None = Field(None, min_length=2, max_length=MAX_CLASSES)
    descriptions: dict[Storable, Storable] = Field({}, description="By class name")
    label_column: Storable | None = None
    label_values: LabelValues = {}
    id_column: Storable | None = None
    suggestion_column: Storable | None = Field(None, description="Holds another model's guesses")
    suggestion_confidence_column: Storable | None = Field(None, description="From 0 to 1")
    method: Name = DEFAULT_METHOD
    method_settings: dict[str, Any] = {}
    target_accuracy: Target | None = None
    find: Find | None = None
    audit: bool = True
    overlap: float = Field(0, ge=0, le=1)
    second_look: bool = Field(True, description="Ask again when an answer looks like a slip")
    reask: bool = Field(False, description="Ask again about all answers that the model doubts")
    show_guess: bool = Field(False, description="Show annotators the model's guess, outside audits")
    seed: int | None = Field(None, ge=0, lt=2**32)
    guidelines: Storable = ""
    read: ReadOptions = ReadOptions()
    column_kinds: dict[str, ColumnKind] = {}
    excluded_columns: list[str] = []

    @field_validator("classes", "descriptions")
    @classmethod
    def _distinct(cls, names: Iterable[str] | None) -> Iterable[str] | None:
        _require_distinct(names or [])
        return names

    @model_validator(mode="after")
    def _one_goal(self) -> Self:
        _require_one_goal(self.find, self.target_accuracy)
        return self

    @model_validator(mode="after")
    def _values_mean_classes(self) -> Self:
        meant = {class_key(value): label for value, label in self.label_values.items()}
        typed = set(map(class_key, self.classes or []))
        for name in [*(self.classes or []), *filter(None, meant.values())]:
            if class_key(meant.get(class_key(name), name) or "") != class_key(name):
                raise ValueError(f"label_values: {listed([name])} is a class, so it must stay one")
            if typed and class_key(name) not in typed:
                raise ValueError(f"label_values: {listed([name])} is not among `classes`")
        return self


class ColumnChanges(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: ColumnKind = ColumnKind.CATEGORY
    included: bool = True
    pinned: bool = False


class ProjectChanges(BaseModel):
    """What an owner may change later. A field that is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: Name = "Project"
    guidelines: Storable = ""
    target_accuracy: Target | None = Field(None, description="Null is the default target")
    find: Find | None = Field(None, description="Null goes back to labeling every row")
    audit: bool = True
    overlap: float = Field(0, ge=0, le=1)
    second_look: bool = True
    reask: bool = False
    show_guess: bool = False
    method: Name = DEFAULT_METHOD
    method_settings: dict[str, Any] = Field({}, description="Reset when the method changes")
    columns: dict[str, ColumnChanges] = {}
    label_values: LabelValues = {}
    paused: bool = Field(False, description="No rows are handed out. Answers are still stored")
    archived: bool = Field(False, description="The project can be read but not changed")

    @model_validator(mode="after")
    def _one_goal(self) -> Self:
        _require_one_goal(self.find, self.target_accuracy)
        return self
