"""Taking in another model's guesses for a project's rows, as a list or as a file."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from rowcall.db.database import Database
from rowcall.domain.columns import ReadOptions
from rowcall.domain.errors import Conflict, InvalidInput, listed
from rowcall.domain.project_settings import ClassName
from rowcall.domain.texts import Name, Positive, Storable
from rowcall.services import progress
from rowcall.services.access import Right, open_project
from rowcall.services.intake import label_files, previews, row_ids
from rowcall.services.intake.label_files import LabelColumns
from rowcall.services.intake.new_projects import require_columns
from rowcall.services.people.credentials import Caller
from rowcall.services.stores import (
    cells,
    derived,
    guesses,
    imported_labels,
    removals,
    suggestion_sources,
)
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import column_named
from rowcall.services.stores.guesses import Guesses
from rowcall.tables import confidences, matching

MAX_ITEMS = 100_000
CONFIDENCE = "confidence"
_NAMED_STRAYS = 10


class Suggestion(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    row: Positive
    label: ClassName | None = Field(description="Null withdraws the source's guess")
    confidence: float | None = Field(None, ge=0, le=1)


class SuggestionFile(BaseModel):
    """What comes with the file."""

    source: Name
    label_column: Storable = "label"
    id_column: Storable = Field("", description="Default: the project's, or else `row`")
    confidence_column: Storable | None = Field(
        None, description='Default: `confidence`, if the file has it. "" is none'
    )


class Receipt(BaseModel):
    id: int = Field(description="The source's")
    source: str
    stored: int = Field(description="Rows that got a guess")
    blank: int = Field(description="Rows sent with no label. The source now has no guess for them")
    no_class: int = Field(description="The same, for a file's values that are no class")
    no_class_values: list[str] = Field(description="The commonest of those")


class Suggester:
    """Reads and checks everything first, so that one short transaction stores it."""

    def __init__(self, database: Database, caller: Caller, project_id: int) -> None:
        self._database, self._caller = database, caller
        with database.read() as session:
            access = open_project(session, caller, project_id)
            access.require_to_change(Right.MANAGE)
            self._project, self._classes = access.project, Classes(session, project_id)
            cells.check_rows(self._project, [])

    def add_items(self, source: str, items: Sequence[Suggestion], as_of: int | None) -> Receipt:
        rows = [each.row for each in items]
        cells.check_rows(self._project, rows)
        labels = dict.fromkeys(each.label for each in items)
        ids = {label: self._classes.id_of(label) for label in labels if label}
        found = guesses.of(
            rows,
            [ids.get(each.label or "", 0) for each in items],
            [np.nan if each.confidence is None else each.confidence for each in items],
        )
        return self._store(source, found, {}, as_of)

    def add_file(self, file: BinaryIO, read: ReadOptions, given: SuggestionFile) -> Receipt:
        with self._database.read() as session:
            suggestion_sources.require_room(session, self._project, given.source)
        usual = [given.label_column, given.id_column, self._project.id_column, row_ids.ROW_NUMBERS]
        read = matching.expecting(read, usual)
        seen = previews.look(file, read)
        names, sureness = self._columns(given, seen.head.column_names)
        table = (seen if seen.is_whole_file else previews.look(file, read, whole=True)).head
        labels, known = table[names.label_column], self._classes.ids
        class_ids = imported_labels.class_ids(labels, known)
        if not class_ids.any():
            raise InvalidInput(
                f"The column {listed([names.label_column])} holds no class. The classes are "
                f"{listed(each.name for each in self._classes.active)}. Is it the right column?"
            )
        found = guesses.of(
            label_files.match_rows(self._database, self._project, names, table)[0],
            class_ids,
            confidences.read_strictly(table[sureness], sureness) if sureness else np.nan,
        )
        return self._store(given.source, found, imported_labels.strays(labels, known))

    def _columns(self, given: SuggestionFile, present: list[str]) -> tuple[LabelColumns, str]:
        own = self._project.id_column
        ids = given.id_column or (own if own in present or "row" not in present else None)
        names = LabelColumns.among(present, given.label_column, ids)
        sureness = given.confidence_column
        if sureness is None:
            sureness = CONFIDENCE if CONFIDENCE in present else ""
        sureness = sureness and column_named(sureness, present)
        require_columns(filter(None, [sureness]), present)
        return names, sureness

    def _store(
        self, name: str, found: Guesses, strays: dict[str, int], as_of: int | None = None
    ) -> Receipt:
        # Each row's last, and in order, which shortens the transaction.
        found = found[::-1][np.unique(found["row"][::-1], return_index=True)[1]]
        before = self._project
        if name == suggestion_sources.column_name(before):
            # Or the column's cells would fill in a guess that is withdrawn here.
            derived.catch_up(self._database, before.id)
        with self._database.write() as session:
            access = open_project(session, self._caller, before.id)
            access.require_to_change(Right.MANAGE)
            seen = before.generation if as_of is None else min(as_of, before.generation)
            removed = removals.first_row_since(session, before.id, seen)
            if removed and removed <= found["row"].max():
                raise Conflict(
                    f"An import was undone meanwhile, so the numbers from row {removed} on no "
                    "longer mean the same rows. No suggestion was stored."
                )
            source = suggestion_sources.named(session, access.project, name)
            guesses.write(session, source, found)
            progress.mark_changed(session, access.project)
        stored, no_class = int(np.count_nonzero(found["class_id"])), sum(strays.values())
        return Receipt(
            id=source.id,
            source=name,
            stored=stored,
            blank=len(found) - stored - no_class,
            no_class=no_class,
            no_class_values=[each[:200] for each in list(strays)[:_NAMED_STRAYS]],
        )
