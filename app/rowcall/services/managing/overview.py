"""How far a project is, and what its rounds did."""

import numpy as np
from pydantic import BaseModel, Field
from sqlalchemy import select

from rowcall.db.models import Project, Round
from rowcall.domain.audit import Outlook
from rowcall.domain.nouns import Source
from rowcall.domain.rounds import RoundReport
from rowcall.services.access import Access
from rowcall.services.managing import search_curve
from rowcall.services.managing.search_curve import SearchPoint
from rowcall.services.results import file_labels
from rowcall.services.stores import labels
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.labels import SOURCES


class ClassShare(BaseModel):
    name: str
    rows: int
    given: int = Field(description="Of those, labeled by a person or by the file")


class CurvePoint(BaseModel):
    human_labels: int
    estimated_accuracy: float | None
    accuracy_low: float | None = Field(description="Null if the round gave no range")
    accuracy_high: float | None


class FileLabelCounts(BaseModel):
    total: int = Field(description="Rows that a file labeled, also if a person has since")
    checked: int = Field(description="Of those, labeled by a person too. Not a random sample")
    wrong: int = Field(description="Of the checked ones, those where the person's label differs")


class Overview(BaseModel):
    curve: list[CurvePoint] = Field(description="An estimate, not a measurement. Empty with `find`")
    search_curve: list[SearchPoint] = Field(description="Empty without `find`")
    sources: dict[Source, int]
    unlabeled: int
    file_labels: FileLabelCounts
    classes: list[ClassShare]


class RoundSummary(BaseModel):
    number: int
    human_labels: int
    seconds: float
    created_at: float
    report: RoundReport


def summarize(access: Access) -> Overview:
    session, project = access.session, access.project
    found = labels.read(session, project.id, project.prediction_set_id, 1, project.row_count)
    by_source = np.bincount(found["source"], minlength=len(SOURCES)).tolist()
    is_given = labels.LabelFilter([Source.HUMAN, Source.IMPORTED]).matches(found)
    rows, given = _tally(found["class_id"]), _tally(found["class_id"][is_given])
    checked = file_labels.checked(access)
    classes, search = Classes(session, project.id), []
    if classes.sought:
        outlook = outlook_of(session.get(Round, (project.id, project.round)), project, classes)
        search = search_curve.points(access, found, classes.sought, outlook)
    return Overview(
        curve=[] if project.finds else _curve(access),
        search_curve=search,
        sources={source: by_source[SOURCES.index(source)] for source in Source},
        unlabeled=by_source[SOURCES.index(None)],
        file_labels=FileLabelCounts(
            total=by_source[SOURCES.index(Source.IMPORTED)] + len(checked),
            checked=len(checked),
            wrong=int(checked["is_wrong"].sum()),
        ),
        classes=[
            ClassShare(name=each.name, rows=rows.get(each.id, 0), given=given.get(each.id, 0))
            for each in classes.active
        ],
    )


def outlook_of(last: Round | None, project: Project, classes: Classes) -> Outlook:
    """A round says nothing of another goal, and proves nothing of other rows or classes."""
    if last is None or last.outlook.get("sought_class_id") != classes.sought:
        return Outlook()
    is_outdated = last.outlook.get("generation") != project.generation
    return Outlook.model_validate(last.outlook | ({"recall_at_least": None} if is_outdated else {}))


def rounds(access: Access, count: int) -> list[RoundSummary]:
    """The latest rounds, newest first."""
    query = select(Round).filter_by(project_id=access.project.id).order_by(Round.number.desc())
    found = access.session.scalars(query.limit(count))
    return [RoundSummary.model_validate(each, from_attributes=True) for each in found]


def _curve(access: Access) -> list[CurvePoint]:
    query = select(Round.human_labels, Round.outlook).filter_by(project_id=access.project.id)
    points = (
        CurvePoint(human_labels=given, **Outlook.model_validate(outlook).model_dump())
        for given, outlook in access.session.execute(query.order_by(Round.number))
    )
    latest = {
        each.human_labels: each
        for each in points
        if each.estimated_accuracy is not None or each.accuracy_low is not None
    }
    return [latest[given] for given in sorted(latest)]


def _tally(class_ids: labels.Labels) -> dict[int, int]:
    ids, counts = np.unique(class_ids, return_counts=True)
    return dict(zip(ids.tolist(), counts.tolist(), strict=True))
