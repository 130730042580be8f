"""The fast lane: learn from the answers and refresh the queue."""

import io
import time
from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete
from sqlalchemy.orm import Session, undefer

from app.db.database import Database
from app.db.models import MethodState, Project, Round
from app.domain.nouns import State
from app.learning.method import Answers, SavedState, Step
from app.services import labels, queue, skips
from app.services.access import lock_project
from app.services.classes import Classes
from app.worker.learners import LearnedRound, Learner

_RECENT_ROUNDS = 50
_OLDER_ROUNDS = 100


@dataclass(frozen=True)
class _Inputs:
    project: Project
    class_ids: list[int]
    answers: Answers
    state: SavedState
    queue_size: int


def run_round(database: Database, learner: Learner, project_id: int) -> LearnedRound | None:
    """None if another worker stored a round in the meantime."""
    with learner.lock:
        began = time.perf_counter()
        with database.read() as session:
            given = _load(session, project_id)
        loop = learner.loop_for(database, given.project, given.class_ids)
        step = loop.advance(given.answers, given.state, given.queue_size)
        arrays = _pack(step.state)
        with database.write() as session:
            project = lock_project(session, project_id)
            if project.round != given.project.round:
                return None
            session.merge(MethodState(project_id=project_id, arrays=arrays))
            _store(session, project, given, step, time.perf_counter() - began)
        learner.last_round = LearnedRound(
            project.round, given.project.revision, step, loop, given.class_ids
        )
        return learner.last_round


def _load(session: Session, project_id: int) -> _Inputs:
    project = session.get_one(Project, project_id, options=[undefer(Project.columns)])
    class_ids = sorted(Classes(session, project_id).names)
    given = labels.given_labels(session, project_id, 1, project.row_count)
    rows, given_ids, is_human = given[np.argsort(given[:, 2], kind="stable")].T  # Imported first.
    passed = np.setdiff1d(np.array(skips.passed_rows(session, project_id), dtype=np.int64), rows)
    answers = Answers(
        rows=rows - 1,
        labels=np.searchsorted(class_ids, given_ids),
        imported=int((is_human == 0).sum()),
        passed=passed - 1,
    )
    saved = session.get(MethodState, project_id)
    state = dict(np.load(io.BytesIO(saved.arrays), allow_pickle=False)) if saved else {}
    return _Inputs(project, class_ids, answers, state, queue.wanted_size(session, project))


def _pack(state: SavedState) -> bytes:
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **state)
    return packed.getvalue()


def _store(session: Session, project: Project, given: _Inputs, step: Step, seconds: float) -> None:
    project.round += 1
    project.learned_revision, project.queue_size = given.project.revision, given.queue_size
    project.state = State.FINISHED if step.ended else State.LABELING
    project.detail = step.ended or step.report.summary
    queue.refill(session, project, (step.ask + 1).tolist(), step.reason)
    session.add(
        Round(
            project_id=project.id,
            number=project.round,
            human_labels=len(given.answers.rows) - given.answers.imported,
            report=step.report.model_dump(),
            seconds=seconds,
        )
    )
    _thin_history(session, project)


def _thin_history(session: Session, project: Project) -> None:
    """Keep the recent rounds and an even spread of the rest, so that history has a fixed size."""
    older = project.round - _RECENT_ROUNDS
    if older > _OLDER_ROUNDS:
        spacing = 2 ** (older // _OLDER_ROUNDS).bit_length()
        session.execute(
            delete(Round).where(
                Round.project_id == project.id, Round.number < older, Round.number % spacing != 1
            )
        )
