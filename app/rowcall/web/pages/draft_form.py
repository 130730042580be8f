"""The New project form, which outlasts its files.

A field that Rowcall filled in has a twin, `guessed.FIELD`, until the owner changes it. A choice
that the present file has no place for waits in `kept.FIELD`.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter, ValidationError

from rowcall.domain.classes import class_key
from rowcall.domain.errors import InvalidInput, explain, listed
from rowcall.domain.method_settings import DEFAULT_METHOD
from rowcall.domain.parsing import parse
from rowcall.domain.project_settings import ProjectSettings
from rowcall.domain.texts import Name
from rowcall.services.intake.drafts import Choices, Draft
from rowcall.services.stores.columns import Special
from rowcall.web.pages.project_form import ProjectForm

# Classes have a box of their own, so that a colon in a name there is never taken for this one.
_DESCRIBED = re.compile(r'(?:"(?P<quoted>.+?)"|(?P<bare>.+?)):(?:\s+|$)(?P<text>.*)')
_OF_THE_FILE = (*Special._fields, "use.", "kind.", "meaning.")
_BLANK, _CLASS = "blank", "class:"


def meaning_option(label: str | None) -> str:
    return _BLANK if label is None else _CLASS + label


@dataclass(frozen=True)
class DraftForm(ProjectForm):
    """`values` holds only what the owner chose."""

    guessed: dict[str, str]

    @classmethod
    def sent(cls, fields: dict[str, str]) -> DraftForm:
        values, guessed = {"method": DEFAULT_METHOD} | ProjectForm(fields).group("kept."), {}
        for field, value in fields.items():
            if fields.get(f"guessed.{field}") == value:
                guessed[field] = value
            elif not field.startswith(("kept.", "guessed.")):
                values[field] = value
        # None is a choice too.
        none = {name: "" for name in _OF_THE_FILE[:2] if f"kept.{name}" in fields}
        return cls(none | values, guessed)

    def kept(self) -> dict[str, str]:
        """The choices whose fields come and go with the file. Those of the page override them."""
        return {
            field: value
            for field, value in self.values.items()
            if field.startswith(_OF_THE_FILE)
            and (value or field in _OF_THE_FILE)
            and (field.partition(".")[0], value) != ("use", "yes")
        }

    def with_read_options(self, names: Collection[str]) -> DraftForm:
        """Without the others."""
        gone = {f"read.{name}" for name in self.group("read.") if name not in names}
        return DraftForm({f: v for f, v in self.values.items() if f not in gone}, self.guessed)

    def shown_name(self, filename: str) -> str:
        return self.values.get("name", filename.rsplit(".", 1)[0][:200])

    def name(self, filename: str) -> str:
        try:
            return TypeAdapter[str](Name).validate_python(self.shown_name(filename))
        except ValidationError as error:
            raise InvalidInput(f"Give the project a name. {explain(error.errors())}") from error

    def choices(self, *, as_shown: bool = False) -> Choices:
        """`as_shown` holds to guesses that the page may have made from more of the file."""
        form = self
        if as_shown:
            blanks = {field: value for field, value in self.guessed.items() if value == _BLANK}
            no_ids = {"id_column": ""} if self.guessed.get("id_column") == "" else {}
            form = DraftForm(blanks | no_ids | self.values, {})
        return Choices(
            classes=self._lines("classes"),
            label_column=form.values.get("label_column"),
            id_column=form.values.get("id_column"),
            label_values={
                key: None if meaning == _BLANK else meaning.removeprefix(_CLASS)
                for key, meaning in form.group("meaning.").items()
            },
            excluded_columns=[name for name, use in self.group("use.").items() if use == "no"],
            suggestion_column=form.get("suggestion_column"),
            confidence_column=form.get("suggestion_confidence_column"),
        )

    def settings(self, draft: Draft) -> ProjectSettings:
        chosen, names = self.choices(), set(draft.seen.head.column_names)
        added = [name for name in draft.classes.values() if class_key(name) not in draft.typed]
        given: dict[str, Any] = {
            "classes": chosen.classes + added if chosen.classes else None,
            "descriptions": self._descriptions(),
            "find": self.find(),
            "label_column": draft.label_column or None,
            "label_values": draft.label_values,
            "id_column": draft.id_column or None,
            "suggestion_column": draft.suggestion_column or None,
            "suggestion_confidence_column": draft.confidence_column or None,
            "guidelines": self.get("guidelines"),
            "method": self.get("method"),
            "method_settings": self.method_settings(),
            "read": self.group("read."),
            "column_kinds": {n: kind for n, kind in self.group("kind.").items() if n in names},
            "excluded_columns": [name for name in chosen.excluded_columns if name in names],
        }
        return parse(ProjectSettings, given)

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
        if (find := self.find()) and (text := self.get("find.description").strip()):
            if class_key(find.name) in map(class_key, found):
                raise InvalidInput(
                    f"{listed([find.name])} has two descriptions, one among those of the classes "
                    "and one under the goal. Keep one of them."
                )
            found[find.name] = text
        return found

    def _lines(self, field: str) -> list[str]:
        return [line.strip() for line in self.get(field).splitlines() if line.strip()]
