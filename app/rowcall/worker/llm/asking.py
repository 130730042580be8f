"""The LLM's lane. A job asks about one batch of rows, and the round after it starts the next."""

import logging
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from rowcall.config import Config
from rowcall.db.database import Database
from rowcall.db.models import LlmReply, LlmUse, Project
from rowcall.domain.nouns import GuessKind, Lane, State
from rowcall.services import progress
from rowcall.services.access import lock_project
from rowcall.services.llm.prompts import Example, Prompter
from rowcall.services.llm.use import is_agreed, sent_columns, why_stopped
from rowcall.services.stores import derived, guesses, jobs, removals
from rowcall.services.stores.classes import Classes
from rowcall.services.stores.jobs import JobStatus
from rowcall.worker.llm import choosing
from rowcall.worker.llm.choosing import Digests, Question
from rowcall.worker.llm.client import Breakdown, Client, Refusal, Trouble

log = logging.getLogger(__name__)

# The first guesses come soon, and later batches are as large as all before them.
_FIRST_BATCH, _LARGEST_BATCH, _BATCH_SECONDS = 20, 200, 60
_LONGEST_PAUSE_SECONDS = 300
_SUSPECT_ROW_AFTER = 2
_NOT_AGREED = (
    "The worker's LLM is not the one that an owner agreed to, so nothing is sent. If the operator "
    "has changed it, agree again in the settings. Every process needs the same address and model."
)


class _Overtaken(Exception):
    """The project or the owner's leave has changed since the batch was chosen."""


def request_if_due(session: Session, project: Project) -> None:
    """After a round: there may be new rows, or ones that have lost a label."""
    use = session.get(LlmUse, project.id)
    if use and use.is_on and (use.asked < use.max_rows or use.generation != project.generation):
        job = jobs.of(session, project.id)[Lane.LLM]
        if job.is_open or not job.failure:  # One that was abandoned may kill its worker.
            jobs.request(session, project.id, Lane.LLM)


def ask_batch(database: Database, job: JobStatus) -> None:
    with database.read() as session:
        use = session.get_one(LlmUse, job.project_id)
    project = derived.catch_up(database, job.project_id)  # A rule may cover appended rows.
    if not (use.is_on and (columns := sent_columns(project, use))):
        with database.write() as session:
            jobs.finish(session, job)
        return
    with database.read() as session:
        classes = Classes(session, project.id)
    digests = choosing.digests(database, project, columns)
    batch = _Batch(database, project, use, columns, digests, classes)
    questions, trouble = batch.choose(), None
    try:
        batch.ask(questions)
    except Trouble as error:
        trouble = error
        log.warning("Project %d: asking the LLM waits. %s", project.id, error)
    news = batch.new_guesses()
    with database.write() as session:
        now, standing = lock_project(session, project.id), session.get_one(LlmUse, project.id)
        if removals.any_since(session, project):
            return  # The job is still due, and the replies are kept.
        if len(news):
            guesses.write(session, guesses.named(session, now, GuessKind.LLM, use.model), news)
            progress.mark_changed(session, now)
        standing.generation = project.generation
        is_same = (standing.max_rows, standing.columns) == (use.max_rows, use.columns)
        standing.is_idle = is_same and not questions
        if trouble:
            standing.trouble, standing.trouble_count = str(trouble), standing.trouble_count + 1
            pause = min(2 ** min(standing.trouble_count, 10), _LONGEST_PAUSE_SECONDS)
            jobs.postpone(session, job, max(pause, trouble.wait))
            return
        standing.trouble = None
        jobs.finish(session, job)
        if questions and not len(news):  # No round follows.
            jobs.request(session, project.id, Lane.LLM)


@dataclass(frozen=True)
class _Batch:
    """As of when the job began."""

    database: Database
    project: Project
    use: LlmUse
    columns: list[str]
    digests: Digests
    classes: Classes

    def choose(self) -> list[Question]:
        use, project = self.use, self.project
        count = min(max(use.asked, _FIRST_BATCH), _LARGEST_BATCH, use.max_rows - use.asked)
        if not self.classes.active or count < 1 or project.state == State.CERTIFIED:
            return []
        with self.database.read() as session:
            asked, _ = self._replies(session)
            rows = choosing.rows_to_ask(session, project, self.digests, asked, count)
            if not rows:
                return []
            now = session.get_one(Project, project.id)
            return choosing.questions(session, now, self.classes, self.columns, rows)

    def ask(self, questions: Sequence[Question]) -> None:
        if not questions:
            return
        if not is_agreed(self.use, config := Config()):
            raise Trouble(_NOT_AGREED)
        is_stuck = self.use.trouble_count >= _SUSPECT_ROW_AFTER
        with closing(Client(config)) as client, suppress(_Overtaken):
            end = time.monotonic() + _BATCH_SECONDS
            for row, content, examples in questions:
                with self.database.read() as session:
                    is_open = choosing.worth(session, self.project, row, row).any()
                if is_open:
                    self._store(row, self._class_of(client, content, examples, is_stuck))
                    is_stuck = False
                if time.monotonic() > end:
                    break

    def new_guesses(self) -> guesses.Guesses:
        """From every stored reply, so also for appended copies and after a crash."""
        project, had = self.project, np.zeros(len(self.digests), dtype=np.int64)
        with self.database.read() as session:
            asked, class_ids = self._replies(session)
            classes = Classes(session, project.id)
            for source in guesses.sources(session, project.id):
                if (source.kind, source.name) == (GuessKind.LLM, self.use.model):
                    old = guesses.read(session, source, classes, 1, project.row_count)
                    had[old["row"] - 1] = old["class_id"]
        today = np.array([classes.counts_as.get(each, 0) for each in class_ids.tolist()], np.int64)
        places = np.flatnonzero(np.isin(self.digests, asked))
        meant = today[np.searchsorted(asked, self.digests[places])]
        is_new = meant != had[places]
        return guesses.of(places[is_new] + 1, meant[is_new])

    def _class_of(
        self, client: Client, content: str, examples: Sequence[Example], is_stuck: bool
    ) -> int | None:
        """None if the server takes the same prompt without the row, but not with it."""
        prompter = Prompter(self.classes.active, self.project.guidelines)

        def ask(text: str) -> str:
            with self.database.read() as session:
                if not self._may_send(session):
                    raise _Overtaken
            return client.ask(prompter.messages(text, examples))

        blamed = (Refusal, Breakdown) if is_stuck else (Refusal,)
        with suppress(*blamed):
            return prompter.class_in(ask(content))
        try:
            ask("(an empty row)")
        except blamed:
            if not examples:
                raise
            return self._class_of(client, content, [], is_stuck)
        if is_stuck:  # The trouble may have ended just now.
            with suppress(*blamed):
                return prompter.class_in(ask(content))
        return None

    def _may_send(self, session: Session) -> bool:
        project = session.get_one(Project, self.project.id)
        use = session.get_one(LlmUse, project.id)
        return (
            use.is_on
            and use.asked < use.max_rows
            and (use.address, use.model) == (self.use.address, self.use.model)
            and sent_columns(project, use) == self.columns
            and not why_stopped(project, use)
            and not removals.any_since(session, self.project)
            and project.guidelines == self.project.guidelines
            and Classes(session, project.id).active == self.classes.active
        )

    def _store(self, row: int, class_id: int | None) -> None:
        key = {"project_id": self.project.id, "model": self.use.model}
        with self.database.write() as session:
            use = session.get_one(LlmUse, lock_project(session, self.project.id).id)
            session.merge(
                LlmReply(**key, digest=int(self.digests[row - 1]), class_id=class_id or 0)
            )
            use.asked += 1
            use.no_class += class_id == 0
            use.refused += class_id is None
            use.trouble, use.trouble_count = None, 0

    def _replies(self, session: Session) -> tuple[Digests, NDArray[np.int64]]:
        """Their digests, ascending, and their classes."""
        query = select(LlmReply.digest, LlmReply.class_id).order_by(LlmReply.digest)
        found = session.execute(query.filter_by(project_id=self.project.id, model=self.use.model))
        pairs = np.array(list(map(tuple, found)), dtype=np.int64).reshape(-1, 2)
        return pairs[:, 0], pairs[:, 1]
