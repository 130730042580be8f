"""The fast lane: learn from the answers and refresh the queue."""

import time
from dataclasses import dataclass

import numpy as np
from sqlalchemy import delete
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import Project, Round
from rowcall.learning.loop import LoopState, Outcome
from rowcall.learning.method import Answers
from rowcall.services.access import lock_project
from rowcall.services.labeling import queue, skips
from rowcall.services.managing import audits
from rowcall.services.stores import labels
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import features
from rowcall.worker import reviewing, saved_state
from rowcall.worker.learners import LearnedRound, Learner
from rowcall.worker.recounting import recount_if_due
from rowcall.worker.saved_state import Recipe

_RECENT_ROUNDS = 50
_OLDER_ROUNDS = 100


@dataclass(frozen=True)
class _Inputs:
    project: Project
    recipe: Recipe
    class_names: list[str]
    answers: Answers
    state: LoopState
    queue_size: int


def run_round(database: Database, learner: Learner, project_id: int) -> LearnedRound | None:
    """None if the result was stale by the time it was ready."""
    with learner.lock:
        began = time.perf_counter()
        recount_if_due(database, project_id)
        with database.read() as session:
            given = _load(session, project_id, learner.last_round)
        before = given.project
        if before.recounts_due:
            return None
        loop = learner.loop_for(database, before, given.recipe)
        state = saved_state.for_recipe(given.state, given.recipe)
        outcome = loop.advance(given.answers, state, given.queue_size, audits.goal(before))
        state = saved_state.with_recipe(outcome.state, state)
        changes = saved_state.pack_changes(state, given.state)
        with database.write() as session:
            project = lock_project(session, project_id)
            if (project.round, project.generation) != (before.round, before.generation):
                return None
            if outcome.certificate and project.revision != before.revision:
                return None  # An answer that it rests on may have changed.
            saved_state.store(session, project_id, changes)
            _store_outcome(session, project, given, outcome)
            _add_to_history(session, project, given, outcome, time.perf_counter() - began)
            reviewing.request_if_due(project, given.answers)
            if project.embedding_runs == before.embedding_runs:
                project.awaits_embeddings = learner.lacks_embeddings(project)
        recipe = given.recipe
        learner.last_round = LearnedRound(
            project, given.answers, outcome, state, loop, recipe.class_ids, recipe.columns
        )
        return learner.last_round


def _load(session: Session, project_id: int, last: LearnedRound | None) -> _Inputs:
    project = session.get_one(Project, project_id)
    classes = sorted(Classes(session, project_id).active, key=lambda each: each.id)
    class_ids = [each.id for each in classes]
    is_cached = last is not None and last.project.round == project.round
    return _Inputs(
        project,
        Recipe(features(project), class_ids, project.method, project.method_settings),
        [each.name for each in classes],
        _answers(session, project, class_ids),
        last.state if last and is_cached else saved_state.load(session, project_id),
        queue.wanted_size(session, project),
    )


def _answers(session: Session, project: Project, class_ids: list[int]) -> Answers:
    given = labels.given_labels(session, project.id, 1, project.row_count)
    rows, given_ids, is_human = given[np.argsort(given[:, 2], kind="stable")].T  # Imported first.
    passed = np.setdiff1d(np.array(skips.passed_rows(session, project.id), dtype=np.int64), rows)
    return Answers(
        rows=rows - 1,
        labels=np.searchsorted(class_ids, given_ids),
        imported=int((is_human == 0).sum()),
        passed=passed - 1,
    )


def _store_outcome(session: Session, project: Project, given: _Inputs, outcome: Outcome) -> None:
    project.round += 1
    if outcome.relabeled:
        project.relabeled_round = project.round
    project.learned_revision, project.queue_size = given.project.revision, given.queue_size
    project.state, project.detail = outcome.phase, outcome.detail
    # The change that withdrew a certificate has said why, and more exactly.
    project.withdrawn = project.withdrawn or outcome.outlook.withdrawn
    audits.issue(project, outcome.certificate, given.class_names)
    queue.refill(session, project, (outcome.ask + 1).tolist(), outcome.reason)


def _add_to_history(
    session: Session, project: Project, given: _Inputs, outcome: Outcome, seconds: float
) -> None:
    session.add(
        Round(
            project_id=project.id,
            number=project.round,
            human_labels=len(given.answers.rows) - given.answers.imported,
            report=outcome.report.model_dump(),
            outlook=outcome.outlook.model_dump(),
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
