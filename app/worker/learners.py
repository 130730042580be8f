"""Each project's table and fitted models, kept in memory between rounds. All of it is a cache."""

import threading
from dataclasses import dataclass, field

import pyarrow as pa

from app.db.database import Database
from app.db.models import Project
from app.domain.columns import Column
from app.domain.method_settings import parse_method_settings
from app.learning.loop import Loop
from app.learning.method import Step, Task
from app.learning.pool import Pool
from app.services import cells
from app.tables.frame import typed_frame

_MOST_PROJECTS = 8
_MOST_CELLS = 30_000_000


@dataclass(frozen=True)
class LearnedRound:
    """A stored round, with the models that it fitted."""

    number: int
    revision: int
    step: Step
    loop: Loop
    class_ids: list[int]


@dataclass
class Learner:
    lock: threading.Lock = field(default_factory=threading.Lock)
    last_round: LearnedRound | None = None
    cells: int = 0
    _recipe: object = None
    _loop: Loop | None = None

    def loop_for(self, database: Database, project: Project, class_ids: list[int]) -> Loop:
        """Call with the lock held. `project` comes with its columns loaded."""
        columns = feature_columns(project)
        recipe = (project.row_count, columns, class_ids, project.method, project.method_settings)
        if self._loop is None or recipe != self._recipe:
            self._loop = self.last_round = None  # Free the old table before loading the new one.
            table = pa.concat_tables(cells.scan(database, project, 1, project.row_count))
            task = Task(
                Pool(typed_frame(table, columns), project.seed), len(class_ids), project.seed
            )
            settings = parse_method_settings(project.method, project.method_settings)
            self._loop, self._recipe = Loop(task, project.method, settings), recipe
            self.cells = project.row_count * len(columns)
        return self._loop


def feature_columns(project: Project) -> list[Column]:
    columns = map(Column.model_validate, project.columns)
    return [each for each in columns if each.name not in (project.label_column, project.id_column)]


class Learners:
    """The most recently used learners, as many as fit."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_project: dict[int, Learner] = {}

    def get(self, project_id: int) -> Learner:
        with self._lock:
            learner = self._by_project.pop(project_id, None) or Learner()
            others = self._by_project
            while (
                len(others) >= _MOST_PROJECTS or sum(e.cells for e in others.values()) > _MOST_CELLS
            ):
                del others[next(iter(others))]
            self._by_project[project_id] = learner
            return learner
