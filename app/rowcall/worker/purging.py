"""Removes the data of a deleted project, a little at a time."""

from sqlalchemy import select, update

from rowcall.db.database import Database
from rowcall.db.deletion import delete_gently
from rowcall.db.models import (
    Answer,
    EmbeddingChunk,
    Handout,
    Import,
    LlmReply,
    PredictionChunk,
    PredictionSet,
    Project,
    RowChunk,
    RowLabel,
    SearchChunk,
    SpentKey,
    Upload,
)
from rowcall.services.intake import uploads
from rowcall.services.stores.jobs import JobStatus
from rowcall.worker import learners


def purge(database: Database, job: JobStatus) -> None:
    """The job's own record goes with the project."""
    project_id = job.project_id
    with database.write() as session:
        staged = select(Import.upload_id).filter_by(project_id=project_id)
        session.execute(update(Upload).where(Upload.id.in_(staged)).values(created_at=0))
    for model, at_a_time in (
        (Import, 100),
        (RowChunk, 64),
        (SearchChunk, 64),
        (EmbeddingChunk, 8),
        (Answer, 2000),
        (RowLabel, 2000),
        (Handout, 2000),
        (SpentKey, 2000),
        (LlmReply, 2000),
    ):
        delete_gently(database, model, model.project_id == project_id, at_a_time=at_a_time)
    sets = select(PredictionSet.id).filter_by(project_id=project_id)
    delete_gently(database, PredictionChunk, PredictionChunk.set_id.in_(sets), at_a_time=16)
    uploads.discard_unneeded(database)
    delete_gently(database, Project, Project.id == project_id, at_a_time=2)  # The rest cascades.
    learners.forget(project_id)
