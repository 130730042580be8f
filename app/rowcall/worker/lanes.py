"""What each kind of job does, and what follows when it fails."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy.orm import Session

from rowcall.db.database import Database
from rowcall.domain.nouns import Lane
from rowcall.services.stores import jobs
from rowcall.services.stores.jobs import JobStatus
from rowcall.worker import (
    embedding,
    importing,
    mapping,
    predicting,
    purging,
    recounting,
    reviewing,
    rounds,
    scoring,
)
from rowcall.worker.llm import asking


@dataclass(frozen=True)
class LaneSpec:
    doing: str
    run: Callable[[Database, JobStatus], None]
    """It calls `jobs.finish` as it stores its result. Otherwise the job is run again."""
    at_once: int = 2
    """Projects that one worker serves at a time, so that a large one cannot block the others."""
    give_up: Callable[[Session, JobStatus, str], None] = jobs.record_failure
    """After the last try. The default leaves the job open, and the project failed."""
    retries_errors: bool = True
    """Otherwise it is tried again only if it was cut off."""
    needs_rows: bool = True
    """It has nothing to do until the first import is done, which ends by asking for a round."""


LANES = {
    Lane.IMPORT: LaneSpec(
        "reading the file", importing.import_next, give_up=importing.give_up, needs_rows=False
    ),
    Lane.RECOUNT: LaneSpec("recounting the answers", recounting.recount),
    Lane.LEARN: LaneSpec("learning from the answers", rounds.run_round, at_once=3),
    Lane.SCORE: LaneSpec("labeling the table", scoring.store_predictions),
    Lane.EMBED: LaneSpec(
        "embedding the text", embedding.embed_missing, give_up=jobs.abandon, retries_errors=False
    ),
    Lane.REVIEW: LaneSpec(
        "checking the answers", reviewing.review, give_up=jobs.abandon, retries_errors=False
    ),
    Lane.PREDICT: LaneSpec(
        "predicting", predicting.answer_waiting, give_up=predicting.give_up, retries_errors=False
    ),
    Lane.MAP: LaneSpec(
        "drawing the map", mapping.draw, at_once=1, give_up=jobs.abandon, retries_errors=False
    ),
    Lane.LLM: LaneSpec("asking the LLM", asking.ask_batch, give_up=jobs.abandon),
    Lane.PURGE: LaneSpec("deleting the project", purging.purge, at_once=1, needs_rows=False),
}
