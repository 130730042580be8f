"""Predictions for rows that are not stored. A worker makes them while the request waits."""

import time
from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import PredictionRequest
from rowcall.domain.columns import ColumnKind
from rowcall.domain.errors import Conflict, InvalidInput, Unavailable
from rowcall.domain.nouns import Lane
from rowcall.services.access import Access, Right
from rowcall.services.stores import cells, jobs
from rowcall.services.stores.columns import features
from rowcall.tables.hints import spelling_conflict

WAIT_SECONDS = 60
IS_WAITING = PredictionRequest.reply.is_(None)


class Prediction(BaseModel):
    label: str
    confidence: float


class Predictions(BaseModel):
    items: list[Prediction]
    round: int


def prepare(access: Access, records: Sequence[cells.Record]) -> PredictionRequest:
    """Apart from `ask`, because checking many cells must not hold up the answers."""
    access.require(Right.PULL)
    project = access.project
    cells.check_rows(project, [])
    if (learning := jobs.of(access.session, project.id)[Lane.LEARN]).is_given_up:
        raise Unavailable(f"The model is not available. {learning.failure}")
    used = features(project)
    table = cells.from_records(project, records, (c.name for c in used if c.kind != ColumnKind.KEY))
    if conflict := spelling_conflict(table, used):
        raise InvalidInput(conflict)
    return PredictionRequest(project_id=project.id, cells=cells.pack(table.to_batches()[0]))


def refuse_waiting(session: Session, project_id: int, cause: str) -> None:
    waiting = update(PredictionRequest).filter_by(project_id=project_id).where(IS_WAITING)
    session.execute(waiting.values(reply={"refusal": cause}))


def ask(access: Access, request: PredictionRequest) -> int:
    access.session.add(request)
    access.session.flush()
    jobs.request(access.session, request.project_id, Lane.PREDICT)
    return request.id


def collect(database: Database, request_id: int, waited: float) -> Predictions | None:
    """None while it is worth waiting. Otherwise the request is deleted."""
    with database.read() as session:
        reply = session.scalar(select(PredictionRequest.reply).filter_by(id=request_id))
    if reply is None and waited < WAIT_SECONDS:
        return None
    with database.write() as session:
        session.execute(delete(PredictionRequest).filter_by(id=request_id))
    if reply is None:
        raise Unavailable(f"No worker answered in {WAIT_SECONDS} s. Check that one is running.")
    if "refusal" in reply:
        raise Conflict(reply["refusal"])
    return Predictions.model_validate(reply)


def forget_abandoned(session: Session) -> None:
    """Those of a web process that died while it waited."""
    old = PredictionRequest.created_at < time.time() - 2 * WAIT_SECONDS
    session.execute(delete(PredictionRequest).where(old))
