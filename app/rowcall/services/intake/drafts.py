"""A project before its start: what the owner chose, and what the file suggests for the rest."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches

from rowcall.domain.classes import MAX_CLASSES, class_key
from rowcall.domain.errors import InvalidInput, listed
from rowcall.domain.rarity import rare_class
from rowcall.services.intake import label_column, suggestion_column
from rowcall.services.intake.previews import Preview
from rowcall.services.stores.classes import ClassIds
from rowcall.tables import roles
from rowcall.tables.roles import Likeness, Value

_UNDECIDED = {"tbd", "t.b.d.", "to be determined", "unlabeled", "unlabelled"}
_REGIONS = {"eu", "emea", "apac", "apj", "latam", "anz", "mea", "mena", "eur", "europe", "asia"}
_TYPO_SHARE = 0.2
# Leaves room for typos and for ways to write no label.
_MOST_VALUES = MAX_CLASSES + 50


@dataclass(frozen=True)
class Choices:
    """A column that is None is left to the file, and "" is the owner's choice of none."""

    classes: list[str]
    label_column: str | None
    id_column: str | None
    label_values: Mapping[str, str | None]
    excluded_columns: Collection[str]
    suggestion_column: str = ""
    confidence_column: str = ""


class Draft:
    def __init__(self, seen: Preview, chosen: Choices) -> None:
        self.seen, self._chosen = seen, chosen
        self.typed = {class_key(name): name for name in chosen.classes}
        self._likeness = {
            name: roles.label_likeness(name, seen.values(name), self.typed)
            for name in seen.head.column_names
            if self.typed or roles.is_named_like_labels(name)
        }
        choosable = ("", *seen.head.column_names)
        self.label_column = chosen.label_column if chosen.label_column in choosable else None
        self.id_column = chosen.id_column if chosen.id_column in choosable else None
        self.suggestion_column, self.confidence_column = (
            name if name in choosable else ""
            for name in (chosen.suggestion_column, chosen.confidence_column)
        )
        self.is_label_guessed = self.label_column is None
        self.is_id_guessed = self.id_column is None
        self.id_note: str | None = None
        if self.is_label_guessed:
            self.label_column = self._likely_labels()
        if self.is_id_guessed:
            self.id_column = self._likely_ids()
        found = seen.values(self.label_column) if self.label_column else []
        self._is_crowded = found is None or len(found) > _MOST_VALUES
        self.values = [] if self._is_crowded else [value for value in found or [] if value.key]
        self.label_values = self._label_values()
        """The project's setting, by key."""
        known = ClassIds.planned(
            [*self.typed, *filter(None, self.label_values.values())], self.label_values
        )
        self.meanings = label_column.meanings(self.values, known)
        self.classes = self._classes()
        self.strays = [
            value
            for value in self.values
            if (label := self.meanings[value.key]) and class_key(label) not in self.classes
        ]
        """Values that are no typed class, or that cannot be a class, until the owner decides."""

    def class_of(self, value: Value) -> str | None:
        label = self.meanings[value.key]
        return label and self.classes.get(class_key(label), label)

    def id_fault(self) -> str | None:
        return self.seen.id_fault(self.id_column) if self.id_column else None

    def label_fault(self) -> str | None:
        if not (name := self.label_column):
            return None
        if self._is_crowded or len(self.classes) > MAX_CLASSES:
            return (
                f"The column {listed([name])} holds too many different labels: a project takes at "
                f"most {MAX_CLASSES} classes. Is it the right column?"
            )
        if self.strays:
            return (
                f"The column {listed([name])} holds {listed(v.name for v in self.strays)}, which "
                "the classes do not include. Choose what each stands for, "
                "or choose another column with labels."
            )
        return None

    def require_sound(self) -> None:
        if fault := self.label_fault() or self.id_fault():
            raise InvalidInput(fault)
        may_grow = self.label_column and not (self.typed or self.seen.is_whole_file)
        if len(self.classes) < 2 and not (may_grow or self._are_classes_suggested):
            raise InvalidInput(
                "Type at least two classes, one on each line, or choose a column that holds them."
            )

    def suggested_classes(self) -> list[str]:
        """Those that the suggestions will bring. Start tells what is wrong with the column."""
        name = self.suggestion_column
        if self._are_classes_suggested and self.seen.values(name) is not None:
            with suppress(InvalidInput):
                return suggestion_column.new_classes(self.seen.head[name], name, ClassIds({}, {}))
        return []

    def class_names(self) -> list[str]:
        return list(self.classes.values()) or self.suggested_classes()

    def rare_class(self) -> str | None:
        """By the labels that were seen."""
        rows = dict.fromkeys(self.classes.values(), 0)
        for value in self.values:
            if (name := self.class_of(value)) in rows:
                rows[name] += value.count
        return rare_class(rows, sum(rows.values()))

    @property
    def _are_classes_suggested(self) -> bool:
        return bool(self.suggestion_column) and not (self.typed or self.label_column)

    @property
    def _taken(self) -> set[str | None]:
        return {self.label_column, self.id_column, self.suggestion_column, self.confidence_column}

    def rivals(self) -> list[str]:
        """Columns that may hold the labels, and that the model would learn from."""
        least = Likeness.OTHER_LABELS if self.label_column else Likeness.NAME_ONLY
        unused = {*self._taken, *self._chosen.excluded_columns}
        return [
            name for name, like in self._likeness.items() if like >= least and name not in unused
        ]

    def lookalike(self, value: Value) -> str | None:
        """The class of which a value that was left as it is may be a typo."""
        if value.key in self.typed or value.key in self.label_values:
            return None
        if self.meanings[value.key] is None:
            return None
        common = self.typed.keys() or {
            other.key for other in self.values if value.count <= _TYPO_SHARE * other.count
        }
        close = get_close_matches(value.key, common & self.classes.keys(), 1, cutoff=0.75)
        return self.classes[close[0]] if close else None

    def _likely_labels(self) -> str:
        best = max(self._likeness.values(), default=Likeness.NONE)
        names = [name for name, likeness in self._likeness.items() if likeness == best]
        is_clear = best > Likeness.MAYBE and len(names) == 1
        return names[0] if is_clear and self._can_spare(names[0]) else ""

    def _likely_ids(self) -> str:
        name = roles.likely_key(self.seen.head, self.seen.columns())
        if name is None or not self._can_spare(name):
            return ""
        if fault := self.seen.id_fault(name):
            self.id_note = f"{listed([name])} cannot serve. {fault}"
            return ""
        self.id_note = (
            f"A later file's row is not added if its {listed([name])} is known, even if its other "
            "cells differ. "
        ) + (
            "These ids count from the start: if your next file does so again, choose None."
            if roles.counts_rows(self.seen.head[name])
            else "If new rows can have the same ones, choose None."
        )
        return name

    def _can_spare(self, name: str) -> bool:
        """It has no other role, and leaves a column to learn from."""
        taken = self._taken
        left = set(self.seen.head.column_names) - {name, *taken, *self._chosen.excluded_columns}
        return name not in taken and bool(left)

    def _label_values(self) -> dict[str, str | None]:
        if not self.label_column:
            return {}
        keys = {value.key for value in self.values}
        found = _suggested(self.values, self.typed) | {
            key: label
            for key, label in self._chosen.label_values.items()
            if key in keys or not self.seen.is_whole_file
        }
        found = {key: label for key, label in found.items() if key not in self.typed}
        # A choice lapses once its class has gone, or stands for something else itself.
        kept = {key for key in keys | found.keys() if class_key(found.get(key, key) or "") == key}
        return {
            key: label
            for key, label in found.items()
            if label is None
            or class_key(label) in kept | self.typed.keys()
            or not (self.seen.is_whole_file or class_key(label) in found)
        }

    def _classes(self) -> dict[str, str]:
        """Names by key. Beside typed classes, only what the owner made a class is one."""
        found = {v.key: self.meanings[v.key] for v in self.values if not (v.fault or self.typed)}
        meant = found | self.label_values
        names = label_column.in_natural_order(
            name for name in meant.values() if name and label_column.can_be_class(name)
        )
        return self.typed | {class_key(n): n for n in names if class_key(n) not in self.typed}


def _suggested(values: list[Value], typed: Collection[str]) -> dict[str, str | None]:
    """What a person would see at a glance. The API assumes neither, since nobody looks there."""
    others = [v.name for v in values if v.key not in (*_UNDECIDED, "na")]
    others = [name for name in others if not label_column.is_filler(name)]
    are_regions = any(name.casefold() in _REGIONS for name in others)
    are_countries = len(others) > 2 and all(len(n) == 2 and n.isupper() for n in others)
    found: dict[str, str | None] = {}
    for value in values:
        if value.key in _UNDECIDED and len({*map(class_key, others), *typed}) >= 2:
            found[value.key] = None
        elif value.key == "na" and not typed and (are_regions or are_countries):
            found[value.key] = value.name
    return found
