"""How a file is read, and what is known about each of its columns."""

from collections.abc import Iterable
from enum import StrEnum

from pydantic import BaseModel, ConfigDict, Field


class ReadOptions(BaseModel):
    """How to read a file. Whatever is left out is detected."""

    model_config = ConfigDict(extra="forbid")

    encoding: str | None = None
    separator: str | None = Field(None, min_length=1, max_length=1)
    header_line: int | None = Field(
        None, ge=0, description="The line that names the columns, or 0 if there is none"
    )
    every_line: bool = Field(
        False, description="Take every line below the header as a row, also totals and footers"
    )
    sheet: str | None = Field(None, description="Of a workbook, by name")
    _expected: frozenset[str] = frozenset()

    def expecting(self, names: Iterable[str]) -> ReadOptions:
        """With names that the file should have. They settle a doubt about its header."""
        options = self.model_copy()
        options._expected = frozenset(names)
        return options

    @property
    def expected_names(self) -> frozenset[str]:
        return self._expected


class ColumnKind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    DATE = "date"
    TEXT = "text"
    KEY = "key"


class Column(BaseModel):
    """Cells stay text. This says how models and pages interpret them."""

    name: str
    kind: ColumnKind
    included: bool = Field(True, description="Whether the model learns from it")
    pinned: bool = Field(False, description="Shown first on the Label screen")
    decimal_comma: bool = False
    date_format: str | None = None
    quantiles: list[float] = Field(default=[], description="Of a number column: 0, 5, …, 100%")
    note: str | None = Field(None, description="What was assumed where the cells read two ways")
