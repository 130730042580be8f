"""A project's sentence embeddings in the database, each with the model that made it."""

import numpy as np
from sqlalchemy import select

from rowcall.db.database import Database
from rowcall.db.deletion import delete_gently
from rowcall.db.models import EmbeddingChunk
from rowcall.learning.features.embeddings import Embeddings, Keys, Vectors, model_key


def load(database: Database, project_id: int) -> Embeddings:
    """Those of this worker's model."""
    found = Embeddings()
    query = select(EmbeddingChunk).filter_by(project_id=project_id, model=model_key())
    with database.read() as session:
        for chunk in session.scalars(query.order_by(EmbeddingChunk.id)):
            keys = np.frombuffer(chunk.keys, dtype="<u8")
            found.add(keys, np.frombuffer(chunk.vectors, dtype="<f2").reshape(len(keys), -1))
    return found


def add(database: Database, project_id: int, keys: Keys, vectors: Vectors) -> None:
    packed = {"keys": keys.astype("<u8").tobytes(), "vectors": vectors.astype("<f2").tobytes()}
    with database.write() as session:
        session.add(EmbeddingChunk(project_id=project_id, model=model_key(), **packed))


def drop_other_models(database: Database, project_id: int) -> None:
    others = (EmbeddingChunk.project_id == project_id, EmbeddingChunk.model != model_key())
    delete_gently(database, EmbeddingChunk, *others, at_a_time=8)
