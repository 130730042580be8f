"""A project's sentence embeddings in the database, each with the model that made it."""

import numpy as np
from sqlalchemy import select

from rowcall.db.database import Database
from rowcall.db.deletion import delete_gently
from rowcall.db.models import EmbeddingChunk
from rowcall.learning.features.embeddings import Embeddings, Keys, Vectors
from rowcall.learning.features.text_models import TextModel


def load(database: Database, project_id: int, model: TextModel) -> Embeddings:
    found = Embeddings(model)
    query = select(EmbeddingChunk).filter_by(project_id=project_id, model=model.key)
    with database.read() as session:
        for chunk in session.scalars(query.order_by(EmbeddingChunk.id)):
            keys = np.frombuffer(chunk.keys, dtype="<u8")
            found.add(keys, np.frombuffer(chunk.vectors, dtype="<f2").reshape(len(keys), -1))
    return found


def add(
    database: Database, project_id: int, model: TextModel, keys: Keys, vectors: Vectors
) -> None:
    packed = {"keys": keys.astype("<u8").tobytes(), "vectors": vectors.astype("<f2").tobytes()}
    with database.write() as session:
        session.add(EmbeddingChunk(project_id=project_id, model=model.key, **packed))


def drop_other_models(database: Database, project_id: int, model: TextModel) -> None:
    others = (EmbeddingChunk.project_id == project_id, EmbeddingChunk.model != model.key)
    delete_gently(database, EmbeddingChunk, *others, at_a_time=8)
