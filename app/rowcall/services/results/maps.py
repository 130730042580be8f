"""The map: stored places, with each row's label and history as they are now."""

from enum import StrEnum

from pydantic import BaseModel, Field
from sqlalchemy import select

from rowcall.db.models import Answer, QueueRow, TableMap
from rowcall.domain.nouns import AskReason, Lane, Source
from rowcall.services.access import Access, Right
from rowcall.services.stores import cells, jobs, labels
from rowcall.services.stores.answer_log import IN_FORCE
from rowcall.services.stores.classes import Classes


class Part(StrEnum):
    """The part that a row plays in the learning."""

    STARTING = "starting"
    ASKED = "asked"
    QUEUED = "queued"
    SELF_LABELED = "self_labeled"
    PREDICTED = "predicted"
    RULE = "rule"


class Point(BaseModel):
    row: int
    x: float
    y: float
    label: str | None
    part: Part
    since: int = Field(description="The round in which it took that part")


class Map(BaseModel):
    drawing: bool = Field(description="A worker has been asked for a new one")
    failure: str | None
    drawn_in_round: int | None
    round: int
    space: str = Field(description="What the t-SNE was computed from")
    points: list[Point]


def request(access: Access) -> None:
    access.require(Right.PULL)
    cells.check_rows(access.project, [])
    jobs.request(access.session, access.project.id, Lane.MAP)


def read(access: Access) -> Map:
    access.require(Right.PULL)
    stored = access.session.get(TableMap, access.project.id) or TableMap(space="")
    job = jobs.of(access.session, access.project.id)[Lane.MAP]
    return Map(
        drawing=job.is_open,
        failure=None if job.is_open else job.failure,
        drawn_in_round=stored.round,
        round=access.project.round,
        space=stored.space,
        points=_points(access, stored) if stored.points else [],
    )


def _points(access: Access, stored: TableMap) -> list[Point]:
    session, project = access.session, access.project
    rows = [each["row"] for each in stored.points]
    every = labels.read(session, project.id, project.prediction_set_id, 1, project.row_count)
    found = every[[row - 1 for row in rows]]
    queued = set(session.scalars(select(QueueRow.row).filter_by(project_id=project.id)))
    entries = (
        select(Answer.row, Answer.reason, Answer.round)
        .filter_by(project_id=project.id)
        .where(IN_FORCE)
    )
    newest_first = session.execute(entries.where(Answer.row.in_(rows)).order_by(Answer.id.desc()))
    first_entry = {row: (reason, round) for row, reason, round in newest_first}

    def part(row: int, source: Source | None, changed: int) -> tuple[Part, int]:
        if source in (Source.HUMAN, Source.IMPORTED):
            # An undone import's label has no entry, and stays until the recount.
            reason, round = first_entry.get(row, (AskReason.UNASKED, 0))
            is_start = source == Source.IMPORTED or reason == AskReason.START
            return (Part.STARTING if is_start else Part.ASKED), round
        if row in queued:
            return Part.QUEUED, project.round
        if source == Source.RULE:
            return Part.RULE, 0
        return (
            (Part.SELF_LABELED, changed) if source == Source.SELF_LABELED else (Part.PREDICTED, 0)
        )

    points, items = [], labels.describe(found, Classes(session, project.id).names)
    for place, item, changed in zip(stored.points, items, found["changed"].tolist(), strict=True):
        played, since = part(item["row"], item["source"], changed)
        points.append(Point(**place, label=item["label"], part=played, since=since))
    return points
