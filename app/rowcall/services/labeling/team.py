"""How much each annotator does, and how far they agree."""

from collections import Counter, defaultdict
from itertools import combinations, permutations
from typing import Any

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from rowcall.db.models import Answer, AnswerKind, Project, RowLabel, User
from rowcall.domain.nouns import AskReason
from rowcall.services.access import Access, Right
from rowcall.services.stores.answer_log import Log
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.row_history import RowHistory

_BREAK_SECONDS = 120
_MOST_SHARED_ROWS = 5_000
# At 5% wrong answers two people agree on about 90% of rows, and re-asking pays (docs/teams.md).
_REASK_BELOW, _ENOUGH_ROWS = 0.9, 20


class Confusion(BaseModel):
    classes: tuple[str, str]
    rows: int


class Agreement(BaseModel):
    shared_rows: int = Field(description="Answered by two people or more, rechecks excluded")
    share: float | None = Field(description="Of pairs of answers to one row, those that match")
    alpha: float | None = Field(description="Krippendorff's: 1 is perfect, 0 is chance")
    confusions: list[Confusion] = Field(description="The commonest first")
    suggests_reask: bool


class Annotator(BaseModel):
    user: str
    rows: int
    seconds_a_row: float | None = Field(description="The median, breaks left out")
    shared_rows: int
    agreement: float | None = Field(description="How often a colleague gave the same answer")
    set_aside: bool


class Team(BaseModel):
    agreement: Agreement
    annotators: list[Annotator]


def shared_rows(session: Session, project: Project) -> dict[int, RowHistory]:
    """The latest rows that more than one person has answered."""
    query = select(RowLabel.row).filter_by(project_id=project.id).where(RowLabel.votes > 1)
    rows = session.scalars(query.order_by(RowLabel.id.desc()).limit(_MOST_SHARED_ROWS)).all()
    return Log(session, project, rows).of


def agreement(access: Access) -> Agreement:
    return _agreement(access, _blind_votes(access))


def summarize(access: Access) -> Team:
    access.require(Right.MANAGE)
    shared = _blind_votes(access)
    matches: dict[int, list[float]] = defaultdict(list)
    for votes in shared:
        tally = Counter(votes.values())
        for user_id, class_id in votes.items():
            matches[user_id].append((tally[class_id] - 1) / (len(votes) - 1))
    annotators = [
        Annotator(
            user=access.session.get_one(User, user_id).name,
            rows=rows,
            seconds_a_row=pace,
            shared_rows=len(matches[user_id]),
            agreement=float(np.mean(matches[user_id])) if matches[user_id] else None,
            set_aside=user_id in access.project.set_aside,
        )
        for user_id, rows, pace in _work(access)
    ]
    annotators.sort(key=lambda each: -each.rows)
    return Team(agreement=_agreement(access, shared), annotators=annotators)


def krippendorff_alpha(units: list[list[int]]) -> float | None:
    """For nominal values, two or more to a unit. None when all values are the same."""
    totals = Counter(value for unit in units for value in unit)
    count = totals.total()
    expected = count**2 - sum(each**2 for each in totals.values())
    observed = sum(
        sum(a != b for a, b in permutations(unit, 2)) / (len(unit) - 1) for unit in units
    )
    return 1 - (count - 1) * observed / expected if expected else None


def _blind_votes(access: Access) -> list[dict[int, int]]:
    """A row is rechecked because it looks wrong, so rechecks would understate agreement."""
    session, project = access.session, access.project
    histories = shared_rows(session, project)
    if not histories:
        return []
    query = select(Answer.row).filter_by(project_id=project.id, reason=AskReason.RECHECK)
    rechecked = set(session.scalars(query))
    return [h.votes for row, h in histories.items() if row not in rechecked and len(h.votes) > 1]


def _agreement(access: Access, shared: list[dict[int, int]]) -> Agreement:
    units = [list(each.values()) for each in shared]
    names = Classes(access.session, access.project.id).names
    matches = [a == b for unit in units for a, b in combinations(unit, 2)]
    share = sum(matches) / len(matches) if matches else None
    confused = Counter(pair for unit in units for pair in combinations(sorted(set(unit)), 2))
    is_low = share is not None and share < _REASK_BELOW and len(units) >= _ENOUGH_ROWS
    return Agreement(
        shared_rows=len(units),
        share=share,
        alpha=krippendorff_alpha(units),
        confusions=[
            Confusion(classes=(names[a], names[b]), rows=rows)
            for (a, b), rows in confused.most_common(20)
        ],
        suggests_reask=is_low and not access.project.reask,
    )


def _work(access: Access) -> list[tuple[int, int, float | None]]:
    """Each user, the rows that they have a standing answer for, and their pace."""
    entries = access.session.connection().execute(
        select(Answer.user_id, Answer.row, Answer.class_id, Answer.created_at)
        .where(Answer.project_id == access.project.id, Answer.user_id.is_not(None))
        .where(Answer.kind != AnswerKind.RULING)
        .order_by(Answer.user_id, Answer.id)
    )
    standing: dict[Any, dict[int, bool]] = defaultdict(dict)
    times = defaultdict(list)
    for user_id, row, class_id, created_at in entries:
        standing[user_id][row] = class_id is not None
        times[user_id].append(created_at)
    return [(user, sum(rows.values()), _pace(times[user])) for user, rows in standing.items()]


def _pace(times: list[float]) -> float | None:
    """Answers that came in one request share the time since the request before."""
    moments, counts = np.unique(np.round(times, 1), return_counts=True)
    gaps = np.diff(moments) / counts[1:]
    gaps = gaps[gaps < _BREAK_SECONDS]
    return round(float(np.median(gaps)), 1) if len(gaps) else None
