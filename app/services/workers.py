"""Which workers are alive."""

import os
import socket
import time

import psutil
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.db.models import Worker

SILENCE_SECONDS = 20


def beat(session: Session, worker_id: str) -> None:
    session.merge(
        Worker(id=worker_id, host=socket.gethostname(), pid=os.getpid(), seen_at=time.time())
    )


def dead(session: Session) -> list[str]:
    return [worker.id for worker in session.scalars(select(Worker)) if not _is_alive(worker)]


def forget(session: Session, worker_id: str) -> None:
    session.execute(delete(Worker).filter_by(id=worker_id))


def _is_alive(worker: Worker) -> bool:
    # On the same machine there is no need to wait out the silence.
    if worker.host == socket.gethostname() and not psutil.pid_exists(worker.pid):
        return False
    return worker.seen_at > time.time() - SILENCE_SECONDS
