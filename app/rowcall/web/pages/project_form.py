"""The fields of the forms that make or change a project, and the settings that they stand for."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request

from rowcall.domain.audit import USUAL_RECALL
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput
from rowcall.domain.method_settings import PROJECT_METHODS, parse_method_settings
from rowcall.domain.parsing import parse
from rowcall.domain.project_settings import Find, ProjectSettings
from rowcall.tables.formats.source import USUAL_ENCODINGS
from rowcall.web.pages.forms import share

ENCODINGS = [*USUAL_ENCODINGS, "utf-16-le", "utf-16-be", "iso-8859-15"]
SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar"}

_COLUMN_BOXES = ("included", "pinned")
_ABOUT = {
    "auto": (
        "Auto",
        "Learns from each answer, and asks about the rows it is least sure of or, to find a class, "
        "about the likeliest.",
    ),
    "autoasl": (
        "AutoASL",
        "Several models vote. They label the rows they agree on, and ask about those they doubt.",
    ),
    "sls2": (
        "SLS2",
        "Goes through the rows once, labeling or asking about each, within a budget of answers.",
    ),
}
METHODS = [
    {
        "key": key,
        "title": _ABOUT.get(key, (key, ""))[0],
        "about": _ABOUT.get(key, (key, ""))[1],
        "fields": settings.model_fields,
    }
    for key, settings in PROJECT_METHODS.items()
]


@dataclass(frozen=True)
class ProjectForm:
    """The values as they were typed. An empty one means the default, or what was detected."""

    values: dict[str, str]

    @classmethod
    def for_method(cls, method: str, settings: dict[str, Any]) -> ProjectForm:
        typed = {
            f"{method}.{name}": json.dumps(value) if isinstance(value, bool) else str(value)
            for name, value in settings.items()
            if value is not None
        }
        return cls(typed | {"method": method})

    @classmethod
    def for_goal(cls, find: Find | None, rare: str | None, about: dict[str, str]) -> ProjectForm:
        """`about` has each class's description."""
        name = find.name if find else rare or ""
        typed = {"find.class": name, "find.description": about.get(name, "")}
        return cls(
            typed | ({"goal": "find", "find.recall": f"{100 * find.recall:g}"} if find else {})
        )

    def get(self, field: str) -> str:
        return self.values.get(field, "")

    def read_options(self) -> ReadOptions:
        return parse(ProjectSettings, {"read": self.group("read.")}).read

    def column_changes(self, names: list[str]) -> dict[str, dict[str, Any]]:
        """The fields go by position, and a box that is not ticked sends nothing."""
        return {
            name: {"kind": kind} | {box: f"{box}.{at}" in self.values for box in _COLUMN_BOXES}
            for at, name in enumerate(names)
            if (kind := self.get(f"kind.{at}"))
        }

    def method_settings(self) -> dict[str, Any]:
        typed = self.group(f"{self.get('method')}.")
        return parse_method_settings(self.get("method"), typed).model_dump(exclude_unset=True)

    def find(self) -> Find | None:
        if self.get("goal") != "find":
            return None
        if not self.get("find.class"):
            raise InvalidInput("Choose the class to find.")
        return parse(Find, {"class": self.get("find.class"), "recall": self._recall()})

    def _recall(self) -> float:
        if not (typed := self.get("find.recall").strip(" %").replace(",", ".")):
            return USUAL_RECALL
        with suppress(ValueError):
            if 1 <= float(typed) <= 100:
                return share(float(typed))
        raise InvalidInput("The recall to prove is a percentage from 1 to 100, such as 95.")

    def group(self, prefix: str) -> dict[str, str]:
        return {
            field.removeprefix(prefix): value
            for field, value in self.values.items()
            if field.startswith(prefix) and value
        }


async def _form(request: Request) -> ProjectForm:
    # Each column sends some fields, and a table may have thousands.
    values = await request.form(max_files=0, max_fields=10_000)
    return ProjectForm({name: str(value) for name, value in values.items()})


Filled = Annotated[ProjectForm, Depends(_form)]
