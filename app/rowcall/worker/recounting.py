"""Reads the whole log again, after a change to which answers count or what they mean."""

from itertools import islice

from sqlalchemy import select

from rowcall.db.database import Database
from rowcall.db.models import Answer, Project
from rowcall.services import progress
from rowcall.services.access import lock_project
from rowcall.services.stores.answer_log import Log

_ROWS_A_WRITE = 1000


def recount_if_due(database: Database, project_id: int) -> None:
    with database.read() as session:
        due = session.get_one(Project, project_id).recounts_due
        if not due:
            return
        query = select(Answer.row).filter_by(project_id=project_id).distinct()
        rows = iter(session.scalars(query.order_by(Answer.row)).all())
    while some := list(islice(rows, _ROWS_A_WRITE)):
        with database.write() as session:
            Log(session, lock_project(session, project_id), some).store_labels(some)
    with database.write() as session:
        project = lock_project(session, project_id)
        if project.recounts_due == due:  # Or another change came, and it all starts again.
            project.recounts_due = 0
        project.review_requests += 1
        progress.mark_relabeled(project)
