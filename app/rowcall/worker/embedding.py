"""Embeds each distinct text of a project once. Until then its rounds use TF-IDF."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import EmbeddingChunk, Project
from rowcall.domain.errors import Unavailable
from rowcall.learning.embeddings import Embeddings, embed
from rowcall.services import progress
from rowcall.services.access import lock_project

_TEXTS_A_WRITE = 1024


def load(database: Database, project_id: int) -> Embeddings:
    found = Embeddings()
    with database.read() as session:
        query = select(EmbeddingChunk).filter_by(project_id=project_id)
        for chunk in session.scalars(query.order_by(EmbeddingChunk.id)):
            keys = np.frombuffer(chunk.keys, dtype="<u8")
            found.add(keys, np.frombuffer(chunk.vectors, dtype="<f2").reshape(len(keys), -1))
    return found


def store(database: Database, project_id: int, texts: Sequence[str]) -> None:
    """A restart goes on from the last chunk, because a new pool lacks only the rest."""
    failure = None
    try:
        for start in range(0, len(texts), _TEXTS_A_WRITE):
            keys, vectors = embed(list(texts[start : start + _TEXTS_A_WRITE]))
            packed = {
                "keys": keys.astype("<u8").tobytes(),
                "vectors": vectors.astype("<f2").tobytes(),
            }
            with database.write() as session:
                session.add(EmbeddingChunk(project_id=project_id, **packed))
    except Unavailable as error:
        failure = str(error)
    with database.write() as session:
        project = lock_project(session, project_id)
        project.awaits_embeddings, project.embedding_failure = False, failure
        project.embedding_runs += 1
        progress.mark_changed(project)


def try_again(database: Database) -> None:
    """A worker that starts may have the model that the last one lacked."""
    with database.write() as session:
        failed = Project.embedding_failure.is_not(None)
        session.execute(update(Project).where(failed).values(embedding_failure=None))


def drop(_: Session, project: Project, cause: str) -> None:
    project.awaits_embeddings, project.embedding_failure = False, cause
