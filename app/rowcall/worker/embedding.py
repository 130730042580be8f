"""Embeds each distinct text of a project once. Until then its rounds use words and letters."""

from rowcall.db.database import Database
from rowcall.db.models import Job
from rowcall.domain.errors import Unavailable
from rowcall.domain.nouns import Lane
from rowcall.learning.features.pool import Pool
from rowcall.services import progress
from rowcall.services.access import lock_project
from rowcall.services.stores import jobs
from rowcall.services.stores.jobs import MAX_FAILURES, JobStatus
from rowcall.worker import stored_embeddings
from rowcall.worker.learners import learner_for

_TEXTS_A_WRITE = 2048


def embed_missing(database: Database, job: JobStatus) -> None:
    """A restart goes on from the last chunk, because a new pool lacks only the rest."""
    pool = learner_for(job.project_id).inputs(database).loop.task.pool
    try:
        _embed(database, job, pool)
    except Unavailable as error:
        with database.write() as session:
            jobs.abandon(session, job, str(error))
        return
    with database.write() as session:
        progress.mark_changed(session, lock_project(session, job.project_id))
        jobs.finish(session, job)


def _embed(database: Database, job: JobStatus, pool: Pool) -> None:
    store, texts = pool.embeddings, pool.missing_texts
    if store is None:
        return
    total = store.count + len(texts)
    for start in range(0, len(texts), _TEXTS_A_WRITE):
        chunk = texts[start : start + _TEXTS_A_WRITE]
        stored_embeddings.add(database, job.project_id, store.model, *store.embed(chunk))
        with database.write(durable=False) as session:
            jobs.report_progress(session, job, (store.count + start + len(chunk)) / total)
    stored_embeddings.drop_other_models(database, job.project_id, store.model)


def try_again(database: Database) -> None:
    """A worker that starts may have the model that the last one lacked.

    Not where embedding killed its workers: their restarts would keep that going for ever.
    """
    lacked_model = jobs.STATUSES.where(
        Job.lane == Lane.EMBED,
        Job.done == Job.wanted,
        Job.failure_count.between(1, MAX_FAILURES - 1),
    )
    with database.write() as session:
        for found in session.execute(lacked_model).all():
            jobs.forget_failure(session, JobStatus(*found))
