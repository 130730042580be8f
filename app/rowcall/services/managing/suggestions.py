"""How each source of suggestions has fared against people's labels, and removing one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field
from sqlalchemy import select

from rowcall.db.models import Answer, GuessSource
from rowcall.domain.errors import Conflict, NotFound
from rowcall.domain.nouns import AskReason, GuessKind
from rowcall.services import progress
from rowcall.services.access import Access, Right
from rowcall.services.llm import use
from rowcall.services.stores import guesses, labels
from rowcall.services.stores.classes import Classes


class Agreement(BaseModel):
    checked: int = Field(description="Rows with its guess and a person's label")
    agreed: int = Field(description="Of those, the rows where the two are the same")


class ClassRecord(Agreement):
    """Of the rows for which the source guessed this class."""

    name: str
    rows: int
    missed: int = Field(description="Rows that people gave this class, and the source another")


class SourceRecord(Agreement):
    """People are mostly asked about hard rows, so the checked ones are no random sample."""

    id: int
    source: str
    kind: GuessKind
    from_column: bool = Field(description="It is the project's `suggestion_column`")
    rows: int = Field(description="Those that it has a guess for")
    audited: Agreement = Field(description="Among the rows that an audit drew")
    classes: list[ClassRecord]


def records(access: Access) -> list[SourceRecord]:
    """Oldest first, without rules."""
    access.require(Right.PULL)
    session, project = access.session, access.project
    sources = [each for each in guesses.sources(session, project.id) if each.kind != GuessKind.RULE]
    if not sources:
        return []
    classes = Classes(session, project.id)
    rows, class_ids, editions = labels.answered(session, project).T
    given = _places(class_ids, classes)
    drawn = select(Answer.row).filter_by(project_id=project.id, reason=AskReason.AUDIT)
    is_drawn = np.isin(rows, session.scalars(drawn.where(Answer.user_id > 0)).all())
    added_in = np.array([0, *(classes.editions[each.id] for each in classes.active)])
    size, found = len(classes.active) + 1, []
    for source in sources:
        by_row, covered = _guessed(access, source, classes)
        guessed = by_row[rows]
        is_checked = (guessed > 0) & (given > 0) & (editions >= added_in[guessed])
        is_agreed = is_checked & (guessed == given)
        checked, agreed, missed = (
            np.bincount(places, minlength=size).tolist()
            for places in (guessed[is_checked], given[is_agreed], given[is_checked & ~is_agreed])
        )
        found.append(
            SourceRecord(
                id=source.id,
                source=source.name or "",
                kind=source.kind,
                from_column=source.derived_rows is not None,
                rows=sum(covered[1:]),
                checked=sum(checked),
                agreed=sum(agreed),
                audited=Agreement(
                    checked=int(is_checked[is_drawn].sum()), agreed=int(is_agreed[is_drawn].sum())
                ),
                classes=[
                    ClassRecord(
                        name=each.name,
                        rows=covered[at],
                        checked=checked[at],
                        agreed=agreed[at],
                        missed=missed[at],
                    )
                    for at, each in enumerate(classes.active, 1)
                ],
            )
        )
    return found


def remove(access: Access, source_id: int) -> None:
    access.require_to_change(Right.MANAGE)
    source = access.session.get(GuessSource, source_id)
    if source is None or source.project_id != access.project.id or source.kind == GuessKind.RULE:
        raise NotFound(f"This project has no source {source_id}. `GET /suggestions` lists them.")
    if source.derived_rows is not None:
        raise Conflict("These come from the table's own cells. Clear `suggestion_column` instead.")
    access.session.delete(source)
    if source.kind == GuessKind.LLM:
        use.turn_off(access)  # Or its stored replies would bring them back.
    progress.mark_changed(access.session, access.project)


def _places(class_ids: NDArray[Any], classes: Classes) -> NDArray[np.uint8]:
    """Among the classes in use, from 1. A retired class is 0."""
    place_of = {each.id: at for at, each in enumerate(classes.active, 1)}
    known = sorted(classes.all)
    places = [place_of.get(classes.counts_as.get(each, 0), 0) for each in known]
    return np.array(places, dtype=np.uint8)[np.searchsorted(known, class_ids)]


def _guessed(
    access: Access, source: GuessSource, classes: Classes
) -> tuple[NDArray[np.uint8], list[int]]:
    """The place of the class that it guessed for each row number, and the rows at each place."""

    def by_row(own: guesses.Guesses) -> tuple[NDArray[np.uint8], list[int]]:
        places = np.zeros(access.project.row_count + 1, dtype=np.uint8)
        places[own["row"]] = _places(own["class_id"], classes)
        return places, np.bincount(places, minlength=len(classes.active) + 1).tolist()

    return guesses.summary(access.session, access.project, source, classes, by_row)
