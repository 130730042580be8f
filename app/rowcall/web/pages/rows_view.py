"""What the Rows screen's address asks for, and the addresses that lead on from it."""

from collections.abc import Mapping
from urllib.parse import urlencode

from pydantic import BaseModel

from rowcall.domain.conditions import MAX_CONDITIONS, Condition, from_where, to_where
from rowcall.domain.errors import InvalidInput
from rowcall.domain.parsing import parse
from rowcall.domain.texts import Positive
from rowcall.services.access import Access
from rowcall.services.results import browsing
from rowcall.services.stores.columns import all_columns, column_named
from rowcall.tables.conditions import check

_FIELDS = {each.alias or name for name, each in browsing.RowQuery.model_fields.items()}
_FIELDS = _FIELDS - {"limit"} | {"group"}
_BEYOND_A_RULE = {
    "search": "search",
    "label": "class",
    "source": "source",
    "unanswered": "answers",
    "min_confidence": "confidence",
    "max_confidence": "confidence",
    "import": "import",
    "wrong_file_labels": "file's label",
}
_LONGEST_WHERE = 6000  # Proxies commonly refuse an address of over 8 kB.


class _NewCondition(BaseModel):
    column: str = ""
    test: str = "equals"
    value: str = ""


class _ClickedCell(BaseModel):
    like_row: Positive


class RowsView:
    def __init__(self, access: Access, asked: Mapping[str, str]) -> None:
        self._access, self._asked, names = access, asked, access.project.column_names
        self._project_path = f"/projects/{access.project.id}"
        self.path = f"{self._project_path}/rows"
        self.given = {name: text for name, text in asked.items() if text and name in _FIELDS}
        if "group" in self.given:
            self.given["group"] = column_named(self.given["group"], names)
        self.typed = parse(_NewCondition, dict(asked))
        self.typed.column = column_named(self.typed.column, names)
        self.conditions: list[Condition] = []

    def read_conditions(self) -> str | None:
        """If the form or a click adds one, returns the address that has it among the others."""
        self.conditions = from_where(self.given.get("where", ""))
        column, test, value = self.typed.column, self.typed.test, self.typed.value
        if not column:
            if value:
                raise InvalidInput("Choose the column that should have this value.")
            return None
        if "like_row" in self._asked:
            row = parse(_ClickedCell, dict(self._asked)).like_row
            value = browsing.get_row(self._access, row).cells.get(column, "").strip()
        added = self._with(column, test, value)
        check(added[-1:], all_columns(self._access.project))
        return self.link(where=to_where(added))

    def link(self, **changes: str | int) -> str:
        """To the first page, unless an offset is among the changes."""
        kept = {name: text for name, text in (self.given | {"offset": 0} | changes).items() if text}
        return f"{self.path}?{urlencode(kept)}".removesuffix("?")

    def without(self, condition: Condition) -> str:
        return self.link(where=to_where(each for each in self.conditions if each is not condition))

    def of_value(self, column: str, value: str) -> dict[str, str] | None:
        """The addresses of a group's rows and of its rule, if a condition can name the value."""
        try:
            where = to_where(self._with(column, "equals", value))
        except InvalidInput:
            return None
        return {"rows": self.link(where=where, group=""), "rule": self.rule_link(where)}

    def rule_link(self, where: str = "") -> str:
        asked = {"where": where or to_where(self.conditions)}
        asked |= {"label": self.given["label"]} if "label" in self.given else {}
        return f"{self._project_path}/rules/new?{urlencode(asked)}"

    @property
    def beyond_a_rule(self) -> list[str]:
        """The filters that are set, and that a rule cannot hold."""
        names = (words for name, words in _BEYOND_A_RULE.items() if name in self.given)
        return list(dict.fromkeys(names))

    def _with(self, column: str, test: str, value: str) -> list[Condition]:
        new = parse(Condition, {"column": column, test: value})
        conditions = [*(each for each in self.conditions if each != new), new]
        if len(conditions) > MAX_CONDITIONS:
            raise InvalidInput(f"A filter has at most {MAX_CONDITIONS} conditions.")
        if len(urlencode({"where": to_where(conditions)})) > _LONGEST_WHERE:
            raise InvalidInput('This is too long to filter by. Try "contains" with a part of it.')
        return conditions
