"""Draws a project's map, when someone has asked for it."""

import numpy as np
from sqlalchemy import select

from rowcall.db.database import Database
from rowcall.db.models import Project, QueueRow, Round, TableMap
from rowcall.learning.mapping import lay_out
from rowcall.learning.models.lead import TABPFN
from rowcall.services.access import lock_project
from rowcall.services.stores import jobs, predictions, removals
from rowcall.services.stores.jobs import JobStatus
from rowcall.worker.learners import learner_for
from rowcall.worker.numbering import row_numbers, row_positions

_QUEUED_ROWS = 100


def draw(database: Database, job: JobStatus) -> None:
    given = learner_for(job.project_id).inputs(database)
    project = given.project
    queued = select(QueueRow.row).filter_by(project_id=project.id).order_by(QueueRow.rank)
    with database.read() as session:
        set_id = session.get_one(Project, project.id).prediction_set_id
        is_own = predictions.read(session, set_id, 1, project.row_count)["self_labeled"]
        asked = row_positions(session.scalars(queued.limit(_QUEUED_ROWS)).all())
        last = session.get(Round, (project.id, project.round))
    layout = lay_out(
        given.loop.task,
        given.known,
        [np.flatnonzero(is_own), asked],
        tabpfn_leads=last is not None and last.report["lead"] == TABPFN,
    )
    points = [
        {"row": row, "x": round(x, 3), "y": round(y, 3)}
        for row, (x, y) in zip(row_numbers(layout.rows), layout.places.tolist(), strict=True)
    ]
    with database.write() as session:
        lock_project(session, project.id)
        if removals.any_since(session, project):
            return
        session.merge(
            TableMap(project_id=project.id, round=project.round, space=layout.space, points=points)
        )
        jobs.finish(session, job)
