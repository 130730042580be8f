"""The labels that may be wrong, for an owner to rule on."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel, Field
from sqlalchemy import Select, func, select

from rowcall.db.models import Doubt, Skip, User
from rowcall.domain.nouns import Lane
from rowcall.services.access import Access, Right
from rowcall.services.labeling import case_lists
from rowcall.services.labeling.case_lists import ListName
from rowcall.services.stores import cells, guesses, jobs
from rowcall.services.stores.answer_log import Log

PAGE = 50


class Opinion(BaseModel):
    user: str
    label: str
    second_look: bool = Field(description="A second or third look at the row")


class Note(BaseModel):
    user: str
    note: str
    flagged: bool = Field(description="False for a plain skip")


class Case(BaseModel):
    row: int
    cells: dict[str, str]
    label: str | None = Field(description="The label that people's answers or the file give it")
    file_label: str | None
    rule_label: str | None = Field(description="That of the newest rule in force that covers it")
    answers: list[Opinion] = Field(description="Those that count, oldest first")
    notes: list[Note]
    suggested: str | None = Field(description="What the model says in its place")
    confidence: float | None = Field(description="The model's, in that suggestion")


class Cases(BaseModel):
    total: int
    items: list[Case]
    next_offset: int | None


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


def read(access: Access, offset: int = 0, limit: int = PAGE) -> Review:
    """The same page of each list."""
    access.require(Right.MANAGE)
    project = access.project
    return Review(
        **{name: cases(access, name, offset, limit) for name in case_lists.NAMES},
        checking=is_checking(access),
        unchecked_labels=max(
            0, _count(access, case_lists.labeled(project)) - project.reviewed_labels
        ),
    )


def cases(access: Access, name: ListName, offset: int, limit: int = PAGE) -> Cases:
    access.require(Right.MANAGE)
    query = case_lists.rows(access.project, name)
    total = _count(access, query)
    rows = access.session.scalars(query.offset(offset).limit(limit)).all() if limit else []
    return Cases(
        total=total,
        items=_described(access, rows) if rows else [],
        next_offset=offset + limit if total > offset + limit else None,
    )


def offset_after(access: Access, name: ListName, row: int) -> int:
    """Where the list goes on after that row, even if rulings have since shortened it."""
    access.require(Right.MANAGE)
    return _count(access, case_lists.rows(access.project, name, up_to=row))


def _count(access: Access, query: Select[int]) -> int:
    counting = select(func.count()).select_from(query.order_by(None).subquery())
    return access.session.execute(counting).scalar_one()


def _described(access: Access, rows: Sequence[int]) -> list[Case]:
    session, project = access.session, access.project
    log, texts = Log(session, project, rows), cells.read_rows(session, project, rows)
    found = select(Doubt).filter_by(project_id=project.id).where(Doubt.row.in_(rows))
    doubts = {each.row: each for each in session.scalars(found)}
    user_ids = {vote.user_id for row in rows for vote in log.of[row].answers}
    users = dict(session.execute(select(User.id, User.name).where(User.id.in_(user_ids))).all())
    names, notes = log.classes.names, _notes(access, rows)

    def case(row: int) -> Case:
        history, doubt = log.of[row], doubts.get(row)
        label, (ruled,) = history.label(), guesses.ruled_classes(session, project.id, row, row)
        return Case(
            row=row,
            cells=texts[row],
            label=names[label.class_id] if label else None,
            file_label=names[history.imported] if history.imported else None,
            rule_label=names.get(ruled),
            answers=[
                Opinion(
                    user=users[vote.user_id], label=names[vote.class_id], second_look=vote.is_look
                )
                for vote in history.answers
                if vote.class_id
            ],
            notes=notes[row],
            suggested=names[doubt.suggested_class_id] if doubt else None,
            confidence=doubt.confidence if doubt else None,
        )

    return [case(row) for row in rows]


def _notes(access: Access, rows: Sequence[int]) -> dict[int, list[Note]]:
    skips = select(Skip, User.name).filter_by(project_id=access.project.id).join(User)
    notes = defaultdict(list)
    for skip, name in access.session.execute(skips.where(Skip.row.in_(rows))):
        notes[skip.row].append(Note(user=name, note=skip.note, flagged=skip.flagged))
    return notes
