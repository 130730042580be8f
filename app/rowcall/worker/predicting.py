"""Answers the requests that wait for predictions."""

import pyarrow as pa
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import PredictionRequest, Project
from rowcall.domain.errors import Conflict, RowcallError
from rowcall.services.results.predicting import Prediction, Predictions
from rowcall.services.stores import cells
from rowcall.services.stores.classes import Classes
from rowcall.tables.frame import typed_frame
from rowcall.worker.learners import LearnedRound

IS_WAITING = PredictionRequest.reply.is_(None)


def answer_waiting(database: Database, learned: LearnedRound) -> None:
    project_id = learned.project.id
    with database.read() as session:
        query = select(PredictionRequest).filter_by(project_id=project_id).where(IS_WAITING)
        waiting, names = session.scalars(query).all(), Classes(session, project_id).names
    for request in waiting:
        try:
            reply = _predict(learned, request.cells, names).model_dump()
        except RowcallError as error:
            reply = {"refusal": str(error)}
        with database.write() as session:
            session.execute(update(PredictionRequest).filter_by(id=request.id).values(reply=reply))


def drop(session: Session, project: Project, cause: str) -> None:
    waiting = update(PredictionRequest).filter_by(project_id=project.id).where(IS_WAITING)
    session.execute(waiting.values(reply={"refusal": cause}))


def _predict(learned: LearnedRound, packed: bytes, names: dict[int, str]) -> Predictions:
    if learned.outcome.scorer is None:
        raise Conflict("There is no model yet. Answer some rows first.")
    table = pa.table(cells.unpack(learned.project, packed))
    features = learned.loop.task.pool.encode(typed_frame(table, learned.columns))
    items = [
        Prediction(
            label=names[learned.class_ids[row.argmax()]], confidence=round(float(row.max()), 4)
        )
        for row in learned.outcome.scorer(features)
    ]
    return Predictions(items=items, round=learned.project.round)
