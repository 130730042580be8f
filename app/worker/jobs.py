"""The kinds of job: when each is due, judged from the data, and what it does."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement, bindparam, or_, select
from sqlalchemy.exc import NoResultFound, OperationalError

from app.db.database import Database
from app.db.faults import describe_fault
from app.db.models import Import, ImportState, PredictionRequest, Project, TableMap
from app.domain.errors import RowcallError
from app.services import progress
from app.services.access import lock_project
from app.worker import (
    embedding,
    importing,
    mapping,
    predicting,
    purging,
    reviewing,
    rounds,
    scoring,
)
from app.worker.learners import LearnedRound, Learners

log = logging.getLogger(__name__)

# Up to here, scoring every row takes less time than handing it to another job.
SMALL_TABLE_ROWS = 20_000

_learners = Learners()


def _learn(database: Database, project_id: int) -> None:
    learned = rounds.run_round(database, _learners.get(project_id), project_id)
    if learned is not None and learned.project.row_count <= SMALL_TABLE_ROWS:
        scoring.store_predictions(database, learned)


def _score(database: Database, project_id: int) -> None:
    if learned := _latest_round(database, project_id):
        scoring.store_predictions(database, learned)


def _embed(database: Database, project_id: int) -> None:
    if learned := _latest_round(database, project_id):
        embedding.store(database, project_id, learned.loop.task.pool.missing_texts)


def _predict(database: Database, project_id: int) -> None:
    if learned := _latest_round(database, project_id):
        predicting.answer_waiting(database, learned)


def _review(database: Database, project_id: int) -> None:
    if learned := _latest_round(database, project_id):
        reviewing.review(database, learned)


def _map(database: Database, project_id: int) -> None:
    if learned := _latest_round(database, project_id):
        mapping.draw(database, learned)


def _purge(database: Database, project_id: int) -> None:
    purging.purge(database, project_id)
    _learners.forget(project_id)


def _latest_round(database: Database, project_id: int) -> LearnedRound | None:
    """With its models. If another process fitted them, that takes a round here."""
    learner = _learners.get(project_id)
    with learner.lock, database.read() as session:
        learned, project = learner.last_round, session.get_one(Project, project_id)
    if learned is not None and learned.project.round == project.round:
        return learned
    return rounds.run_round(database, learner, project_id)


@dataclass(frozen=True)
class Lane:
    doing: str
    is_due: ColumnElement[bool]
    run: Callable[[Database, int], None]
    at_once: int
    """Projects that one worker serves at a time, so that a large one cannot block the others."""


_is_small = Project.row_count <= SMALL_TABLE_ROWS
LANES = {
    "import": Lane(
        "reading the file",
        select(Import.id).filter_by(project_id=Project.id, state=ImportState.PENDING).exists(),
        importing.import_next,
        at_once=2,
    ),
    "learn": Lane(
        "learning from the answers",
        (Project.learned_revision < Project.revision)
        | (_is_small & (Project.scored_revision < Project.revision)),
        _learn,
        at_once=3,
    ),
    "score": Lane(
        "labeling the table",
        ~_is_small & (Project.scored_revision < Project.learned_revision),
        _score,
        at_once=2,
    ),
    "embed": Lane("embedding the text", Project.awaits_embeddings.is_(True), _embed, at_once=1),
    "review": Lane(
        "checking the answers",
        Project.reviews_done < Project.review_requests,
        _review,
        at_once=1,
    ),
    "predict": Lane(
        "predicting",
        select(PredictionRequest.id)
        .where(PredictionRequest.project_id == Project.id, predicting.IS_WAITING)
        .exists(),
        _predict,
        at_once=2,
    ),
    "map": Lane(
        "drawing the map",
        select(TableMap.project_id).filter_by(project_id=Project.id, requested=True).exists(),
        _map,
        at_once=1,
    ),
    "purge": Lane("deleting the project", Project.deleted.is_(True), _purge, at_once=1),
}

_DUE = select(Project.id, Project.deleted, *(lane.is_due for lane in LANES.values())).where(
    Project.retry_at <= bindparam("now"), or_(*(lane.is_due for lane in LANES.values()))
)


def due_jobs(database: Database) -> list[tuple[str, int]]:
    with database.read() as session:
        found = session.connection().execute(_DUE, {"now": time.time()}).all()
    return [
        (name, project_id)
        for project_id, deleted, *due in found
        for name, is_due in zip(LANES, due, strict=True)
        if is_due and deleted == (name == "purge")
    ]


def run_job(database: Database, name: str, project_id: int) -> None:
    if (name, project_id) not in due_jobs(database):  # It was enqueued as its forerunner ended.
        return
    began = time.perf_counter()
    try:
        LANES[name].run(database, project_id)
    except Exception as error:
        log.exception("Project %d: %s failed", project_id, name)
        record_failure(database, name, project_id, _describe(error))
    else:
        log.info("Project %d: %s took %.2f s", project_id, name, time.perf_counter() - began)


def record_failure(database: Database, name: str, project_id: int, cause: str) -> None:
    with suppress(NoResultFound), database.write() as session:
        failure = f"The worker failed while {LANES[name].doing}. {cause}"
        progress.record_failure(lock_project(session, project_id), failure)


def _describe(error: Exception) -> str:
    match error:
        case RowcallError():
            return str(error)
        case MemoryError():
            return "It ran out of memory. Leave out some columns, or give the machine more."
        case OperationalError() | OSError():
            return describe_fault(error)
    return f"It hit a fault of its own ({type(error).__name__}); its log has the details."
