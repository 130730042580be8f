"""The slow lane: give every row the latest round's label."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rowcall.db.database import Database
from rowcall.db.models import PredictionSet, Project
from rowcall.domain.rarity import rare_class
from rowcall.learning.arrays import Floats
from rowcall.learning.loop import Scores
from rowcall.services.access import lock_project
from rowcall.services.stores import jobs, predictions, removals
from rowcall.services.stores.jobs import JobStatus
from rowcall.worker.learners import FittedRound, Inputs, learner_for
from rowcall.worker.numbering import row_numbers


def store_predictions(database: Database, job: JobStatus) -> None:
    """Write a new set beside the one in use, and switch to it in one short transaction."""
    fitted = learner_for(job.project_id).fitted(database)
    with database.read() as session:
        old_id = session.get_one(Project, job.project_id).prediction_set_id
        is_outdated = old_id is None or session.get_one(PredictionSet, old_id).round < fitted.number
    new_id, sizes = _write_set(database, fitted, old_id) if is_outdated else (old_id, None)
    with database.write() as session:
        project = lock_project(session, job.project_id)
        if project.prediction_set_id == old_id and not removals.any_since(
            session, fitted.inputs.project
        ):
            if predictions.has_labels(session, old_id) > predictions.has_labels(session, new_id):
                # The last label was undone, and an empty set cannot say which rows it changed.
                project.recounted_round = max(project.recounted_round, fitted.number - 1)
            project.prediction_set_id = new_id
            if sizes is not None:
                project.rare_class_id = _rare_class(fitted.inputs, sizes)
            jobs.finish(session, job)
    predictions.prune(database, job.project_id)


def _write_set(database: Database, fitted: FittedRound, old_id: int | None) -> tuple[int, Floats]:
    """Returns its id, and the rows that the model expects of each class."""
    given = fitted.inputs
    new = PredictionSet(
        project_id=given.project.id, round=fitted.number, class_ids=given.classes.ids
    )
    with database.write() as session:
        session.add(new)
    sizes = np.zeros(len(given.classes.ids))
    for scores in given.loop.score(fitted.fit):
        sizes += np.nansum(scores.probabilities, axis=0)
        first, last = row_numbers([scores.first_row, scores.first_row + len(scores.labels) - 1])
        with database.read() as session:
            old = predictions.read(session, old_id, first, last)
        labels = _packed_labels(scores, fitted, old)
        chunk = predictions.pack_chunk(new.id, first, labels, scores.probabilities)
        with database.write() as session:
            session.add(chunk)
    return new.id, sizes


def _rare_class(given: Inputs, sizes: Floats) -> int | None:
    """The model may overrate a rare class, and so may the answers, as it asks where it doubts.

    So either can show that a class is rare. The model's labels cannot: they leave out any class
    that it fails to learn.
    """
    labels, ids = given.known.labels, given.classes.ids
    for rows in (sizes, np.bincount(labels, minlength=len(ids))):
        if rare := rare_class(dict(zip(ids, rows.tolist(), strict=True)), len(labels)):
            return rare
    return None


def _packed_labels(scores: Scores, fitted: FittedRound, old: NDArray[Any]) -> NDArray[Any]:
    new = np.empty(len(old), dtype=predictions.PREDICTION)
    new["class_id"] = fitted.inputs.classes.ids_at(scores.labels)
    new["confidence"] = scores.confidence
    new["self_labeled"] = scores.self_labeled
    same = (new["class_id"] == old["class_id"]) & (new["self_labeled"] == old["self_labeled"])
    new["changed"] = np.where(same, old["changed"], fitted.number)
    return new
