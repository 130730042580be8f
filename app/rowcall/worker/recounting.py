"""Reads the whole log again, after a change to which answers count or what they mean."""

from itertools import islice

from sqlalchemy import select, union

from rowcall.db.database import Database
from rowcall.db.models import Answer, Project, RowLabel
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
        # The entries of an undone import may be gone before its labels are.
        labeled = (
            select(model.row).filter_by(project_id=project.id).where(model.row <= project.row_count)
            for model in (Answer, RowLabel)
        )
        rows = iter(sorted(session.scalars(union(*labeled))))
    while some := list(islice(rows, _ROWS_A_WRITE)):
        with database.write() as session:
            project = lock_project(session, job.project_id)
            some = [row for row in some if row <= project.row_count]  # An undo may have come.
            Log(session, project, some).store_labels(some)
    with database.write() as session:
        project = lock_project(session, job.project_id)
        progress.mark_relabeled(session, project)
        if project.row_count:
            jobs.request(session, project.id, Lane.REVIEW)
        jobs.finish(session, job)
