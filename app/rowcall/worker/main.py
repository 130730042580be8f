"""The worker process."""

import logging
import threading
import time
import uuid
from collections.abc import Callable
from typing import NoReturn

from sqlalchemy import func, select

from rowcall.config import Config
from rowcall.db.database import Database
from rowcall.db.models import PredictionSet
from rowcall.learning.models.tabpfn_weights import fetch_weights
from rowcall.services import workers
from rowcall.services.intake import uploads
from rowcall.services.labeling import skips
from rowcall.services.people import credentials
from rowcall.services.results import predicting
from rowcall.services.stores import predictions
from rowcall.worker import embedding
from rowcall.worker.dispatch import Dispatcher

log = logging.getLogger(__name__)

_SWEEP_SECONDS = 0.02
_BEAT_SECONDS = 2
_TIDY_SECONDS = 10


def run(config: Config, database: Database) -> NoReturn:
    worker_id = uuid.uuid4().hex

    def beat() -> None:
        with database.write() as session:
            workers.beat(session, worker_id)
            workers.forget_dead(session)

    beat()  # Before it takes a job, or the others would take that job for an orphan.
    embedding.try_again(database)
    dispatcher = Dispatcher(database, worker_id)
    log.info("Worker %s is ready", worker_id)
    _in_background(_repeat, beat, _BEAT_SECONDS)
    _in_background(_repeat, dispatcher.drop_orphans, _BEAT_SECONDS)
    _in_background(_repeat, lambda: _tidy(config, database, dispatcher), _TIDY_SECONDS)
    _in_background(lambda: log.info("TabPFN: %s", fetch_weights()))
    _repeat(dispatcher.enqueue_due, _SWEEP_SECONDS)


def _tidy(config: Config, database: Database, dispatcher: Dispatcher) -> None:
    with database.write() as session:
        credentials.forget_expired(session)
        predicting.forget_abandoned(session)
        skips.give_up_unclaimed(session, config.lease_seconds)
        crowded = select(PredictionSet.project_id).group_by(PredictionSet.project_id)
        project_ids = session.scalars(crowded.having(func.count() > 1)).all()
    for project_id in project_ids:
        predictions.prune(database, project_id)
    uploads.discard_unneeded(database)
    dispatcher.prune_history()


def _in_background(task: Callable[..., object], *args: object) -> None:
    threading.Thread(target=task, args=args, daemon=True).start()


def _repeat(task: Callable[[], None], seconds: float) -> NoReturn:
    while True:
        try:
            task()
        except Exception:  # A full disk or a lost connection may pass.
            log.exception("Background work failed, and will be tried again")
            time.sleep(1)
        time.sleep(seconds)
