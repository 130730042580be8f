"""The fields of the forms that make or change a project, and the settings that they stand for."""

import json
import re
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import TypeAdapter, ValidationError

from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import InvalidInput, explain, listed
from rowcall.domain.method_settings import DEFAULT_METHOD, PROJECT_METHODS, parse_method_settings
from rowcall.domain.parsing import parse
from rowcall.domain.project_settings import ProjectSettings
from rowcall.domain.texts import Name

ENCODINGS = [
    *("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "iso-8859-15", "mac-roman"),
    *("shift_jis", "gb18030", "big5", "euc-kr"),
]
SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar"}

_COLUMN_BOXES = ("included", "pinned")
# Classes have a box of their own, so that a colon in a name there is never taken for this one.
_DESCRIBED = re.compile(r'(?:"(?P<quoted>.+?)"|(?P<bare>.+?)):(?:\s+|$)(?P<text>.*)')
_ABOUT = {
    "auto": ("Auto", "Learns from each answer, and asks about the rows it is least sure of."),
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
    def for_file(cls, filename: str) -> "ProjectForm":
        return cls({"name": filename.rsplit(".", 1)[0][:200], "method": DEFAULT_METHOD})

    @classmethod
    def for_method(cls, method: str, settings: dict[str, Any]) -> "ProjectForm":
        typed = {
            f"{method}.{name}": json.dumps(value) if isinstance(value, bool) else str(value)
            for name, value in settings.items()
            if value is not None
        }
        return cls(typed | {"method": method})

    def get(self, field: str) -> str:
        return self.values.get(field, "")

    def name(self) -> str:
        try:
            return TypeAdapter[str](Name).validate_python(self.get("name"))
        except ValidationError as error:
            raise InvalidInput(f"Give the project a name. {explain(error.errors())}") from error

    def read_options(self) -> ReadOptions:
        return parse(ProjectSettings, {"read": self._group("read.")}).read

    def settings(self) -> ProjectSettings:
        classes = self._lines("classes")
        if len(classes) < 2 and (classes or not self.get("label_column")):
            raise InvalidInput(
                "Type at least two classes, one on each line, or choose a column that holds labels."
            )
        given: dict[str, Any] = {
            "classes": classes or None,
            "descriptions": self._descriptions(),
            "label_column": self.get("label_column") or None,
            "id_column": self.get("id_column") or None,
            "guidelines": self.get("guidelines"),
            "method": self.get("method"),
            "method_settings": self.method_settings(),
            "read": self._group("read."),
            "column_kinds": self._group("kind."),
            "excluded_columns": [name for name, use in self._group("use.").items() if use == "no"],
        }
        return parse(ProjectSettings, given)

    def column_changes(self, names: list[str]) -> dict[str, dict[str, Any]]:
        """The fields go by position, and a box that is not ticked sends nothing."""
        return {
            name: {"kind": kind} | {box: f"{box}.{at}" in self.values for box in _COLUMN_BOXES}
            for at, name in enumerate(names)
            if (kind := self.get(f"kind.{at}"))
        }

    def method_settings(self) -> dict[str, Any]:
        typed = self._group(f"{self.get('method')}.")
        return parse_method_settings(self.get("method"), typed).model_dump(exclude_unset=True)

    def _descriptions(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for line in self._lines("descriptions"):
            parts = _DESCRIBED.fullmatch(line)
            if parts is None:
                raise InvalidInput(
                    f"Start the description {listed([line])} with its class, a colon and a space."
                )
            name = parts["quoted"] or parts["bare"]
            if name in found:
                raise InvalidInput(
                    f"{listed([name])} has two descriptions. Give each class one line, "
                    "and put a name that holds a colon in double quotes."
                )
            found[name] = parts["text"]
        return found

    def _lines(self, field: str) -> list[str]:
        return [line.strip() for line in self.get(field).splitlines() if line.strip()]

    def _group(self, prefix: str) -> dict[str, str]:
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
