"""Each project's table and fitted models, kept in memory between jobs. All of it is a cache."""

import threading
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.db.models import Project
from rowcall.domain.method_settings import parse_method_settings
from rowcall.domain.nouns import Lane, Source, Standing
from rowcall.learning.features.text_models import can_embed
from rowcall.learning.loop import Fit, Loop, LoopState
from rowcall.learning.methods.registry import spec_for
from rowcall.learning.models.model import Model
from rowcall.learning.task import KnownLabels, LabeledRows, Task
from rowcall.services.labeling import skips
from rowcall.services.progress import Jobs
from rowcall.services.stores import audits, cells, jobs, labels, removals, standings
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.columns import features
from rowcall.tables.frame import typed_frame
from rowcall.worker import saved_state, stored_embeddings
from rowcall.worker.loaded_guesses import LoadedGuesses
from rowcall.worker.numbering import NO_CLASS, ClassIndex, row_positions
from rowcall.worker.saved_state import Recipe

_MOST_PROJECTS = 8
_MOST_CELLS = 30_000_000
_CELLS_A_TEXT = 100


@dataclass(frozen=True)
class Inputs:
    """A project at one moment, as `learning` takes it."""

    project: Project
    jobs: Jobs
    recipe: Recipe
    classes: ClassIndex
    known: KnownLabels
    stored: LoopState
    loop: Loop

    @property
    def state(self) -> LoopState:
        return saved_state.for_recipe(self.stored, self.recipe)


@dataclass(frozen=True)
class FittedRound:
    number: int
    inputs: Inputs
    fit: Fit
    state: LoopState
    """As the round left it in the database."""

    def model(self) -> Model | None:
        scorer, encoder = self.fit.scorer, self.inputs.loop.task.pool.encoder
        return None if scorer is None else Model(encoder, scorer, self.inputs.classes.ids)


@dataclass
class Learner:
    project_id: int
    lock: threading.RLock = field(default_factory=threading.RLock)
    latest: FittedRound | None = None
    cells: int = 0
    _guesses: LoadedGuesses = field(default_factory=LoadedGuesses)
    _built_from: object = None
    _loop: Loop | None = None

    def inputs(self, database: Database) -> Inputs:
        with self.lock:
            with database.read() as session:
                project = session.get_one(Project, self.project_id)
                work = jobs.of(session, project.id)
                stored_classes = Classes(session, project.id)
                classes = ClassIndex(stored_classes)
                recipe = Recipe(
                    features(project),
                    classes.ids,
                    project.method,
                    project.method_settings,
                    removals.latest(session, project.id),
                    classes.sought,
                )
                known = _known_labels(session, project, classes)
                known = self._guesses.added_to(known, session, project, stored_classes)
                if self.latest and self.latest.number == project.round:
                    arrays = self.latest.state.arrays
                else:
                    arrays = saved_state.load(session, project.id)
                stored = LoopState(arrays, audits.progress(session, project), project.audit_request)
            loop = self._loop_for(database, project, work, recipe, classes)
            return Inputs(project, work, recipe, classes, known, stored, loop)

    def fitted(self, database: Database) -> FittedRound:
        """The last stored round. If another process ran it, it is fitted again, and not stored."""
        with self.lock:
            with database.read() as session:
                number = session.get_one(Project, self.project_id).round
                if self.latest and removals.any_since(session, self.latest.inputs.project):
                    self.latest = None
            if self.latest is None or self.latest.number != number:
                given = self.inputs(database)
                fit = given.loop.restore(given.known, given.state, given.project.queue_size)
                self.latest = FittedRound(given.project.round, given, fit, given.stored)
            return self.latest

    def is_busy(self) -> bool:
        if is_free := self.lock.acquire(blocking=False):
            self.lock.release()
        return not is_free

    def _loop_for(
        self, database: Database, project: Project, work: Jobs, recipe: Recipe, classes: ClassIndex
    ) -> Loop:
        embedding = work[Lane.EMBED]
        parts = (project.row_count, embedding.done, recipe.as_text())
        reading = self._loop.task.pool.reading if self._loop else None
        is_renamed = reading is not None and reading.classes != classes.named
        if self._loop is None or parts != self._built_from or is_renamed:
            self._loop = self.latest = None  # Free the old table before loading the new one.
            loop = _new_loop(database, project, recipe, classes)
            if loop.task.pool.missing_texts and not (embedding.is_open or embedding.failure):
                with database.write() as session:
                    jobs.request(session, project.id, Lane.EMBED)
            self._loop, self._built_from = loop, parts
            texts = len(loop.task.pool.texts.distinct) if loop.task.pool.texts else 0
            self.cells = project.row_count * len(project.column_names) + _CELLS_A_TEXT * texts
        return self._loop


def _new_loop(database: Database, project: Project, recipe: Recipe, classes: ClassIndex) -> Loop:
    method = spec_for(recipe.method, finds=recipe.sought is not None)
    settings = parse_method_settings(recipe.method, recipe.settings)
    frame = typed_frame(cells.read_all(database, project), recipe.columns)
    stored = partial(stored_embeddings.load, database, project.id) if can_embed() else None
    pool = method.pool(frame, project.seed, classes.named, stored)
    return Loop(Task(pool, len(recipe.class_ids), project.seed, recipe.sought), method, settings)


def _known_labels(session: Session, project: Project, classes: ClassIndex) -> KnownLabels:
    numbers, class_ids, is_human = labels.given_labels(session, project.id, 1, project.row_count).T
    rows, given = row_positions(numbers), classes.positions(class_ids)
    answers, imported = (
        LabeledRows(rows[chosen], given[chosen])
        for chosen in ((is_human == each) & (given != NO_CLASS) for each in (True, False))
    )
    passed = row_positions(skips.passed_rows(session, project.id))
    standing = np.full(project.row_count, Standing.UNVERIFIED, dtype=np.int8)
    standing[answers.rows] = Standing.SINGLE
    others = standings.unless_single(session, project)
    standing[row_positions(list(others))] = list(others.values())
    skipped = passed[standing[passed] == Standing.UNVERIFIED]
    # If people pass on a second look, the answers so far stand.
    standing[passed[np.isin(standing[passed], [Standing.SINGLE, Standing.SPLIT])]] = (
        Standing.SETTLED
    )
    by_standing = {each: answers.rows[standing[answers.rows] == each] for each in Standing}
    return KnownLabels(answers, {Source.IMPORTED: imported}, skipped, by_standing)


_lock = threading.Lock()
_learners: dict[int, Learner] = {}


def learner_for(project_id: int) -> Learner:
    """The most recently used learners are kept, as many as fit."""
    with _lock:
        learner = _learners.pop(project_id, None) or Learner(project_id)
        for other in [each for each in _learners.values() if not each.is_busy()]:
            held = sum(each.cells for each in _learners.values())
            if len(_learners) >= _MOST_PROJECTS or held > _MOST_CELLS:
                del _learners[other.project_id]
        _learners[project_id] = learner
        return learner


def forget(project_id: int) -> None:
    with _lock:
        _learners.pop(project_id, None)
