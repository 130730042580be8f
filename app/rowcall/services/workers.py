"""Which workers are alive."""

import os
import socket
import time
from dataclasses import dataclass

import psutil
from sqlalchemy import select
from sqlalchemy.orm import Session

from rowcall.db.models import Worker
from rowcall.services.access import require_admin
from rowcall.services.people.credentials import Caller

SILENCE_SECONDS = 20


@dataclass(frozen=True)
class WorkerInfo:
    host: str
    pid: int
    seen_at: float
    alive: bool


def beat(session: Session, worker_id: str) -> None:
    session.merge(
        Worker(id=worker_id, host=socket.gethostname(), pid=os.getpid(), seen_at=time.time())
    )


def list_workers(session: Session, caller: Caller) -> list[WorkerInfo]:
    require_admin(caller)
    found = session.scalars(select(Worker).order_by(Worker.host, Worker.pid))
    return [WorkerInfo(each.host, each.pid, each.seen_at, _is_alive(each)) for each in found]


def alive(session: Session) -> list[str]:
    return [worker.id for worker in session.scalars(select(Worker)) if _is_alive(worker)]


def forget_dead(session: Session) -> None:
    """One that was only silent is back with its next beat."""
    for worker in session.scalars(select(Worker).with_for_update(skip_locked=True)):
        if not _is_alive(worker):
            session.delete(worker)


def _is_alive(worker: Worker) -> bool:
    # On the same machine there is no need to wait out the silence.
    if worker.host == socket.gethostname() and not psutil.pid_exists(worker.pid):
        return False
    return worker.seen_at > time.time() - SILENCE_SECONDS
