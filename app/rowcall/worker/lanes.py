"""The kinds of job: when each is due, judged from the data, and what it does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import Import, ImportState, PredictionRequest, Project, TableMap
from rowcall.worker import (
    embedding,
    importing,
    mapping,
    predicting,
    purging,
    reviewing,
    rounds,
    scoring,
)
from rowcall.worker.learners import LearnedRound, Learners

# Up to here, scoring every row takes less time than handing it to another job.
SMALL_TABLE_ROWS = 20_000

_learners = Learners()


@dataclass(frozen=True)
class Lane:
    doing: str
    is_due: ColumnElement[bool]
    run: Callable[[Database, int], None]
    at_once: int = 2
    """Projects that one worker serves at a time, so that a large one cannot block the others."""
    drop: Callable[[Session, Project, str], None] | None = None
    """For work that labeling can do without: after a failure, ends the request with the cause."""


def _learn(database: Database, project_id: int) -> None:
    learned = rounds.run_round(database, _learners.get(project_id), project_id)
    if learned is not None and learned.project.row_count <= SMALL_TABLE_ROWS:
        scoring.store_predictions(database, learned)


def _with_models(
    work: Callable[[Database, LearnedRound], None],
    database: Database,
    project_id: int,
    revision: int = 0,
) -> None:
    """Those of the latest round, which must have seen `revision`.

    If it has not, or another process fitted them, that takes a round here.
    """
    learner = _learners.get(project_id)
    with learner.lock, database.read() as session:
        learned, project = learner.last_round, session.get_one(Project, project_id)
    is_here = learned is not None and learned.project.round == project.round
    if not is_here or project.learned_revision < revision:
        learned = rounds.run_round(database, learner, project_id)
    if learned is not None:
        work(database, learned)


def _review(database: Database, project_id: int) -> None:
    """Of the answers up to now, however many more come meanwhile."""
    with database.read() as session:
        now = session.get_one(Project, project_id)
    work = partial(reviewing.review, request=now.review_requests)
    _with_models(work, database, project_id, now.revision)


def _embed(database: Database, learned: LearnedRound) -> None:
    embedding.store(database, learned.project.id, learned.loop.task.pool.missing_texts)


def _purge(database: Database, project_id: int) -> None:
    purging.purge(database, project_id)
    _learners.forget(project_id)


_is_small = Project.row_count <= SMALL_TABLE_ROWS
_needs_learning = Project.learned_revision < Project.revision
_needs_scoring = (Project.scored_revision < Project.learned_revision) | (
    Project.scored_round < Project.relabeled_round
)

LANES = {
    "import": Lane(
        "reading the file",
        select(Import.id).filter_by(project_id=Project.id, state=ImportState.PENDING).exists(),
        importing.import_next,
    ),
    "learn": Lane(
        "learning from the answers",
        (Project.row_count > 0) & (_needs_learning | (_is_small & _needs_scoring)),
        _learn,
        at_once=3,
    ),
    "score": Lane(
        "labeling the table",
        ~_is_small & _needs_scoring,
        partial(_with_models, scoring.store_predictions),
    ),
    "embed": Lane(
        "embedding the text",
        Project.awaits_embeddings.is_(True),
        partial(_with_models, _embed),
        drop=embedding.drop,
    ),
    "review": Lane(
        "checking the answers",
        Project.reviews_done < Project.review_requests,
        _review,
        drop=reviewing.drop,
    ),
    "predict": Lane(
        "predicting",
        select(PredictionRequest.id)
        .where(PredictionRequest.project_id == Project.id, predicting.IS_WAITING)
        .exists(),
        partial(_with_models, predicting.answer_waiting),
        drop=predicting.drop,
    ),
    "map": Lane(
        "drawing the map",
        select(TableMap.project_id).filter_by(project_id=Project.id, requested=True).exists(),
        partial(_with_models, mapping.draw),
        at_once=1,
        drop=mapping.drop,
    ),
    "purge": Lane("deleting the project", Project.deleted.is_(True), _purge, at_once=1),
}
