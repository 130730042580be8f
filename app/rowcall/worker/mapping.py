"""Draws a project's map, when someone has asked for it."""

import numpy as np
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import Project, TableMap
from rowcall.learning.lead import TABPFN
from rowcall.learning.mapping import lay_out
from rowcall.services.stores import predictions
from rowcall.worker.learners import LearnedRound


def draw(database: Database, learned: LearnedRound) -> None:
    project = learned.project
    with database.read() as session:
        set_id = session.get_one(Project, project.id).prediction_set_id
        is_own = predictions.read(session, set_id, 1, project.row_count)["self_labeled"]
    layout = lay_out(
        learned.loop.task,
        learned.answers,
        [np.flatnonzero(is_own), learned.outcome.ask[:100]],
        tabpfn_leads=learned.outcome.report.lead == TABPFN,
    )
    points = [
        {"row": row + 1, "x": round(x, 3), "y": round(y, 3)}
        for row, (x, y) in zip(layout.rows.tolist(), layout.places.tolist(), strict=True)
    ]
    drawn = {"requested": False, "round": project.round, "space": layout.space, "points": points}
    with database.write() as session:
        session.merge(TableMap(project_id=project.id, **drawn))


def drop(session: Session, project: Project, cause: str) -> None:
    session.merge(TableMap(project_id=project.id, requested=False, failure=cause))
