"""The slow lane: give every row the latest round's label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rowcall.db.database import Database
from rowcall.db.models import PredictionSet, Project
from rowcall.learning.loop import Scores
from rowcall.services import progress
from rowcall.services.access import lock_project
from rowcall.services.stores import predictions
from rowcall.worker.learners import LearnedRound


def store_predictions(database: Database, learned: LearnedRound) -> None:
    """Write a new set beside the one in use, and switch to it in one short transaction."""
    done = learned.project
    with database.read() as session:
        now = session.get_one(Project, done.id)
    set_id = now.prediction_set_id
    if now.scored_round < done.relabeled_round:
        set_id = _write_set(database, learned, now.prediction_set_id)
    with database.write() as session:
        project = lock_project(session, done.id)
        if project.prediction_set_id == now.prediction_set_id and done.round > project.scored_round:
            project.prediction_set_id = set_id
            project.scored_round, project.scored_revision = done.round, done.learned_revision
            progress.clear_failure(project)
    predictions.prune(database, done.id)


def _write_set(database: Database, learned: LearnedRound, old_id: int | None) -> int:
    project = learned.project
    new = PredictionSet(project_id=project.id, round=project.round, class_ids=learned.class_ids)
    with database.write() as session:
        session.add(new)
    for scores in learned.loop.score(learned.outcome):
        first = scores.first_row + 1
        with database.read() as session:
            old = predictions.read(session, old_id, first, first + len(scores.labels) - 1)
        labels = _packed_labels(scores, learned, old)
        chunk = predictions.pack_chunk(new.id, first, labels, scores.probabilities)
        with database.write() as session:
            session.add(chunk)
    return new.id


def _packed_labels(scores: Scores, learned: LearnedRound, old: NDArray[Any]) -> NDArray[Any]:
    new = np.empty(len(old), dtype=predictions.PREDICTION)
    new["class_id"] = np.take(learned.class_ids, scores.labels)
    new["confidence"] = scores.confidence
    new["self_labeled"] = scores.self_labeled
    same = (new["class_id"] == old["class_id"]) & (new["self_labeled"] == old["self_labeled"])
    new["changed"] = np.where(same, old["changed"], learned.project.round)
    return new
