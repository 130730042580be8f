"""The slow lane: give every row the latest round's label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.db.database import Database
from app.db.models import PredictionSet, Project
from app.learning.loop import Scores
from app.services import predictions, progress
from app.services.access import lock_project
from app.worker.learners import LearnedRound


def store_predictions(database: Database, project_id: int, learned: LearnedRound) -> None:
    """Write a new set beside the one in use, and switch to it in one short transaction."""
    new = PredictionSet(project_id=project_id, round=learned.number, class_ids=learned.class_ids)
    with database.write() as session:
        session.add(new)
        old_id = session.get_one(Project, project_id).prediction_set_id
    for scores in learned.loop.score(learned.step):
        first = scores.first_row + 1
        with database.read() as session:
            old = predictions.read(session, old_id, first, first + len(scores.labels) - 1)
        labels = _packed_labels(scores, learned, old)
        chunk = predictions.pack_chunk(new.id, first, labels, scores.probabilities)
        with database.write() as session:
            session.add(chunk)
    with database.write() as session:
        project = lock_project(session, project_id)
        if project.prediction_set_id == old_id and learned.revision >= project.scored_revision:
            project.prediction_set_id, project.scored_revision = new.id, learned.revision
            progress.clear_failure(project)
    predictions.prune(database, project_id)


def _packed_labels(scores: Scores, learned: LearnedRound, old: NDArray[Any]) -> NDArray[Any]:
    new = np.empty(len(old), dtype=predictions.PREDICTION)
    new["class_id"] = np.take(learned.class_ids, scores.labels)
    new["confidence"] = scores.confidence
    new["self_labeled"] = scores.self_labeled
    same = (new["class_id"] == old["class_id"]) & (new["self_labeled"] == old["self_labeled"])
    new["changed"] = np.where(same, old["changed"], learned.number)
    return new
