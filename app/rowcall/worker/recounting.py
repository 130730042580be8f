"""Reads the whole log again, after a change to which answers count or what they mean."""

from itertools import islice

from sqlalchemy import select

from rowcall.db.database import Database
from rowcall.db.models import Answer, Project
from rowcall.domain.nouns import Lane
from rowcall.services import progress
from rowcall.services.access import lock_project
from rowcall.services.stores import jobs
from rowcall.services.stores.answer_log import Log
from rowcall.services.stores.jobs import JobStatus

_ROWS_A_WRITE = 1000


def recount(database: Database, job: JobStatus) -> None:
    with database.read() as session:
        project = session.get_one(Project, job.project_id)
        query = select(Answer.row).filter_by(project_id=project.id).distinct()
        rows = iter(
            session.scalars(query.where(Answer.row <= project.row_count).order_by(Answer.row)).all()
        )
    while some := list(islice(rows, _ROWS_A_WRITE)):
        with database.write() as session:
            Log(session, lock_project(session, job.project_id), some).store_labels(some)
    with database.write() as session:
        project = lock_project(session, job.project_id)
        progress.mark_relabeled(session, project)
        if project.row_count:
            jobs.request(session, project.id, Lane.REVIEW)
        jobs.finish(session, job)
