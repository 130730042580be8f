"""The human labels that may be wrong, for an owner to rule on."""

from pydantic import BaseModel, Field
from sqlalchemy import Select, func, select

from rowcall.db.models import Doubt, RowLabel, Skip, User
from rowcall.domain.nouns import Lane
from rowcall.services.access import Access, Right
from rowcall.services.stores import cells, jobs
from rowcall.services.stores.answer_log import Log

MOST_ROWS = 50


class Opinion(BaseModel):
    user: str
    label: str


class Note(BaseModel):
    user: str
    note: str
    flagged: bool = Field(description="False for a plain skip")


class Case(BaseModel):
    row: int
    cells: dict[str, str]
    label: str | None = Field(description="The label that people's answers or the file give it")
    answers: list[Opinion]
    notes: list[Note]
    suggested: str | None = Field(description="What the model says in its place")
    confidence: float | None = Field(description="The model's, in that suggestion")


class Cases(BaseModel):
    total: int
    items: list[Case] = Field(description=f"The first {MOST_ROWS}")


class Review(BaseModel):
    disagreements: Cases
    flagged: Cases = Field(description="Flagged rows, and rows that everyone skipped")
    doubted: Cases
    checking: bool = Field(description="The worker is looking for doubts")
    unchecked_labels: int = Field(description="Answered or imported since it last looked")


def request(access: Access) -> None:
    access.require(Right.MANAGE)
    cells.check_rows(access.project, [])
    jobs.request(access.session, access.project.id, Lane.REVIEW)


def is_checking(access: Access) -> bool:
    access.require(Right.MANAGE)
    return jobs.of(access.session, access.project.id)[Lane.REVIEW].is_open


def read(access: Access) -> Review:
    access.require(Right.MANAGE)
    project = access.project
    labeled = select(RowLabel.row).filter_by(project_id=project.id)
    labeled = labeled.where(RowLabel.row <= project.row_count)
    flagged = (
        select(Skip.row)
        .filter_by(project_id=project.id)
        .where(~labeled.where(RowLabel.row == Skip.row, RowLabel.ruled | ~Skip.flagged).exists())
        .where(Skip.flagged | Skip.final)
        .distinct()
    )
    doubted = (
        labeled.join(Doubt, (Doubt.project_id == RowLabel.project_id) & (Doubt.row == RowLabel.row))
        # Not once it has changed, or a second person has seen it.
        .where(Doubt.doubted_class_id == RowLabel.class_id, ~RowLabel.ruled, RowLabel.votes < 2)
    )
    return Review(
        disagreements=_cases(access, labeled.where(RowLabel.disputed).order_by(RowLabel.row)),
        flagged=_cases(access, flagged.order_by(Skip.row)),
        doubted=_cases(access, doubted.order_by(Doubt.confidence.desc(), Doubt.row)),
        checking=is_checking(access),
        unchecked_labels=max(0, _count(access, labeled) - project.reviewed_labels),
    )


def _count(access: Access, query: Select[int]) -> int:
    return access.session.execute(select(func.count()).select_from(query.subquery())).scalar_one()


def _cases(access: Access, query: Select[int]) -> Cases:
    session, total = access.session, _count(access, query)
    rows = session.scalars(query.limit(MOST_ROWS)).all()
    log, texts = Log(session, access.project, rows), cells.read_rows(session, access.project, rows)
    return Cases(total=total, items=[_case(access, log, row, texts[row]) for row in rows])


def _case(access: Access, log: Log, row: int, texts: dict[str, str]) -> Case:
    session, names = access.session, log.classes.names
    label, doubt = log.of[row].label(), session.get(Doubt, (access.project.id, row))
    skips = select(Skip, User.name).filter_by(project_id=access.project.id, row=row).join(User)
    return Case(
        row=row,
        cells=texts,
        label=names[label.class_id] if label else None,
        answers=[
            Opinion(user=session.get_one(User, user_id).name, label=names[class_id])
            for user_id, class_id in log.of[row].votes.items()
        ],
        notes=[
            Note(user=name, note=skip.note, flagged=skip.flagged)
            for skip, name in session.execute(skips)
        ],
        suggested=names[doubt.suggested_class_id] if doubt else None,
        confidence=doubt.confidence if doubt else None,
    )
