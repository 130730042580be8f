import pytest
from sqlalchemy import update

from rowcall.db.models import Job
from rowcall.worker import learners, running


@pytest.fixture
def work(server, monkeypatch):
    """For a server with no worker: runs every due job here, with no pause after a failure."""
    monkeypatch.setattr(learners, "_learners", {})

    def run():
        while True:
            with server.database.write() as session:
                session.execute(update(Job).where(Job.retry_at > 0).values(retry_at=0))
            if not (due := running.due_jobs(server.database)):
                return
            running.run_due(server.database, due[-1].queue, due[-1].job.project_id)

    return run
