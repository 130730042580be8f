"""Which rows each of Review's lists holds, and in what order."""

from typing import Literal, get_args

from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import aliased

from rowcall.db.models import Answer, AnswerKind, Doubt, Project, RowLabel, Skip
from rowcall.domain.nouns import Source, Standing
from rowcall.services.stores.answer_log import IN_FORCE

ListName = Literal["disagreements", "flagged", "doubted"]
NAMES: tuple[ListName, ...] = get_args(ListName)

_DECIDED = (Standing.CONFIRMED, Standing.OVERTURNED, Standing.SETTLED)


def labeled(project: Project) -> Select[int]:
    query = select(RowLabel.row).filter_by(project_id=project.id)
    return query.where(RowLabel.row <= project.row_count)


def rows(project: Project, name: ListName, up_to: int | None = None) -> Select[int]:
    """With `up_to`, as far as the place that this row has or had."""
    if name == "doubted":
        query = _doubted(project).order_by(Doubt.confidence.desc(), Doubt.row)
        return query if up_to is None else query.where(_is_as_doubted_as(project, up_to))
    query, row = (
        (_flagged(project), Skip.row)
        if name == "flagged"
        else (labeled(project).where(RowLabel.disputed), RowLabel.row)
    )
    return (query if up_to is None else query.where(row <= up_to)).order_by(row)


def _flagged(project: Project) -> Select[int]:
    is_answered = (RowLabel.source == Source.HUMAN) & ~Skip.flagged
    dealt_with = labeled(project).where(RowLabel.row == Skip.row, RowLabel.ruled | is_answered)
    skipped = select(Skip.row).filter_by(project_id=project.id)
    return skipped.where(~dealt_with.exists(), Skip.flagged | Skip.final).distinct()


def _doubted(project: Project) -> Select[int]:
    return (
        labeled(project)
        .join(Doubt, (Doubt.project_id == RowLabel.project_id) & (Doubt.row == RowLabel.row))
        .where(Doubt.doubted_class_id == RowLabel.class_id)
        .where(RowLabel.standing.not_in([each.value for each in _DECIDED]))
        .where(~RowLabel.disputed)  # Those are among the disagreements.
        .where(~_confirms_the_file())
    )


def _confirms_the_file() -> ColumnElement[bool]:
    """Read from the log, so that it outlasts the next review.

    A file that came after the answer, such as an export sent back, confirms nothing.
    """
    last_to_speak = (
        select(Answer.kind)
        .where(Answer.project_id == RowLabel.project_id, Answer.row == RowLabel.row, IN_FORCE)
        .where(Answer.kind.in_([AnswerKind.IMPORTED, AnswerKind.ANSWER]))
        .order_by(Answer.row.desc(), Answer.id.desc())
        .limit(1)
        .scalar_subquery()
    )
    agrees = RowLabel.imported_class_id.is_not_distinct_from(RowLabel.class_id)
    return (RowLabel.source == Source.HUMAN) & agrees & (last_to_speak == AnswerKind.ANSWER)


def _is_as_doubted_as(project: Project, row: int) -> ColumnElement[bool]:
    """True of none if a later review has dropped that doubt, so the list starts again."""
    other = aliased(Doubt)
    confidence = (
        select(other.confidence).filter_by(project_id=project.id, row=row).scalar_subquery()
    )
    return (Doubt.confidence > confidence) | ((Doubt.confidence == confidence) & (Doubt.row <= row))
