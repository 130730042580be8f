"""Answers the requests that wait for predictions."""

from typing import Any

import pyarrow as pa
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import PredictionRequest
from rowcall.domain.errors import Conflict, RowcallError
from rowcall.services.results.predicting import IS_WAITING, Prediction, Predictions, refuse_waiting
from rowcall.services.stores import cells, jobs
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.jobs import JobStatus
from rowcall.tables.frame import typed_frame
from rowcall.worker.learners import FittedRound, learner_for


def answer_waiting(database: Database, job: JobStatus) -> None:
    fitted = learner_for(job.project_id).fitted(database)
    with database.read() as session:
        query = select(PredictionRequest).filter_by(project_id=job.project_id).where(IS_WAITING)
        waiting, names = session.scalars(query).all(), Classes(session, job.project_id).names
    replies = {request.id: _reply(fitted, request.cells, names) for request in waiting}
    with database.write(durable=False) as session:  # Nobody waits for them after a power cut.
        for request_id, reply in replies.items():
            session.execute(update(PredictionRequest).filter_by(id=request_id).values(reply=reply))
        jobs.finish(session, job)


def give_up(session: Session, job: JobStatus, cause: str) -> None:
    refuse_waiting(session, job.project_id, cause)
    jobs.finish(session, job)


def _reply(fitted: FittedRound, packed: bytes, names: dict[int, str]) -> dict[str, Any]:
    try:
        return _predict(fitted, packed, names).model_dump()
    except RowcallError as error:
        return {"refusal": str(error)}


def _predict(fitted: FittedRound, packed: bytes, names: dict[int, str]) -> Predictions:
    model, given = fitted.model(), fitted.inputs
    if model is None:
        raise Conflict("There is no model yet. Answer some rows first.")
    frame = typed_frame(pa.table(cells.unpack(given.project, packed)), given.recipe.columns)
    items = [
        Prediction(label=names[model.classes[row.argmax()]], confidence=round(float(row.max()), 4))
        for row in model.predict_proba(frame)
    ]
    return Predictions(items=items, round=fitted.number)
