"""Each project's table and fitted models, kept in memory between rounds. All of it is a cache."""

import threading
from dataclasses import dataclass, field

from rowcall.db.database import Database
from rowcall.db.models import Project
from rowcall.domain.columns import Column
from rowcall.domain.method_settings import parse_method_settings
from rowcall.learning.embeddings import can_embed
from rowcall.learning.loop import Loop, LoopState, Outcome
from rowcall.learning.method import Answers, Task
from rowcall.learning.method_pools import pool_for, wants_rich_features
from rowcall.learning.pool import Pool
from rowcall.services.stores import cells
from rowcall.tables.frame import typed_frame
from rowcall.worker import embedding
from rowcall.worker.saved_state import Recipe

_MOST_PROJECTS = 8
_MOST_CELLS = 30_000_000


@dataclass(frozen=True)
class LearnedRound:
    """A stored round, with the models that it fitted."""

    project: Project
    """As the round left it."""
    answers: Answers
    outcome: Outcome
    state: LoopState
    loop: Loop
    class_ids: list[int]
    columns: list[Column]


@dataclass
class Learner:
    lock: threading.Lock = field(default_factory=threading.Lock)
    last_round: LearnedRound | None = None
    cells: int = 0
    _built_from: object = None
    _loop: Loop | None = None

    def loop_for(self, database: Database, project: Project, recipe: Recipe) -> Loop:
        """Call with the lock held."""
        parts = (project.row_count, project.embedding_runs, recipe.as_text())
        if self._loop is None or parts != self._built_from:
            self._loop = self.last_round = None  # Free the old table before loading the new one.
            pool = _load_pool(database, project, recipe.columns)
            task = Task(pool, len(recipe.class_ids), project.seed)
            settings = parse_method_settings(recipe.method, recipe.settings)
            self._loop, self._built_from = Loop(task, recipe.method, settings), parts
            self.cells = project.row_count * len(project.column_names)
        return self._loop

    def lacks_embeddings(self, project: Project) -> bool:
        is_wanted = _uses_embeddings(project) and project.embedding_failure is None
        return is_wanted and self._loop is not None and bool(self._loop.task.pool.missing_texts)


def _load_pool(database: Database, project: Project, columns: list[Column]) -> Pool:
    frame = typed_frame(cells.read_all(database, project), columns)
    stored = embedding.load(database, project.id) if _uses_embeddings(project) else None
    return pool_for(project.method, frame, project.seed, stored)


def _uses_embeddings(project: Project) -> bool:
    return wants_rich_features(project.method) and can_embed()


class Learners:
    """The most recently used learners, as many as fit."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_project: dict[int, Learner] = {}

    def forget(self, project_id: int) -> None:
        with self._lock:
            self._by_project.pop(project_id, None)

    def get(self, project_id: int) -> Learner:
        with self._lock:
            learner = self._by_project.pop(project_id, None) or Learner()
            others = self._by_project
            for other_id in [each for each in others if not others[each].lock.locked()]:
                if (
                    len(others) >= _MOST_PROJECTS
                    or sum(e.cells for e in others.values()) > _MOST_CELLS
                ):
                    del others[other_id]
            self._by_project[project_id] = learner
            return learner
