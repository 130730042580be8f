"""The rows found against the answers given, beside what random order would find."""

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import select

from rowcall.db.models import Answer, AnswerKind
from rowcall.domain.audit import Outlook
from rowcall.domain.nouns import Source
from rowcall.services.access import Access
from rowcall.services.stores.labels import LabelFilter, Labels

_POINTS = 200
"""Enough for a smooth line across a wide chart."""


class SearchPoint(BaseModel):
    human_labels: int
    found: int = Field(description="Among the rows that were answered first, by today's labels")
    at_random: float = Field(
        description="An estimate. It is too low while `outlook.estimated_missing` is null"
    )


def points(access: Access, every: Labels, sought: int, outlook: Outlook) -> list[SearchPoint]:
    """From the log, since one round may take in thousands of answers."""
    by_people = select(Answer.row).filter_by(project_id=access.project.id)
    by_people = by_people.where(Answer.kind.in_([AnswerKind.ANSWER, AnswerKind.RULING]))
    logged = access.session.connection().scalars(by_people.order_by(Answer.id))
    rows, firsts = np.unique(np.fromiter(logged, dtype=np.int64), return_index=True)
    rows = rows[np.argsort(firsts)]
    in_order = every[rows[rows <= len(every)] - 1]
    answered = in_order[LabelFilter([Source.HUMAN]).matches(in_order)]
    if not len(answered):
        return []
    found = np.append(0, np.cumsum(answered["class_id"] == sought))
    rate = (found[-1] + (outlook.estimated_missing or 0)) / len(every)
    return [
        SearchPoint(human_labels=count, found=found[count], at_random=round(rate * count, 2))
        for count in np.unique(np.linspace(0, len(answered), _POINTS + 1, dtype=int)).tolist()
    ]
