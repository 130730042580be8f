from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import text, update

from rowcall.config import Config
from rowcall.db import database as connections
from rowcall.db.migrate import open_database
from rowcall.db.models import Worker
from rowcall.services.access import lock_project
from rowcall.services.intake.demo import add_demo
from tests.support.project import Project, ok, upload
from tests.support.server import Server, wait_for
from tests.support.tables import CLASSES, animals

CONTENT, TRUTH = animals(1000)


def busy_worker(server):
    query = text(
        "SELECT pid FROM dbos.workflow_status JOIN workers ON workers.id = executor_id "
        "WHERE status = 'PENDING' AND queue_name = 'import'"
    )
    with server.database.read() as session:
        return session.scalar(query)


def test_two_web_processes_and_two_workers_share_the_work_and_outlive_a_worker(
    tmp_path_factory, new_postgres
):
    url = new_postgres()
    first, second = (
        Server(tmp_path_factory.mktemp("web"), "--no-worker", database_url=url) for _ in "ab"
    )
    workers = {}
    try:
        with first, second:
            for server in (first, second):
                process = server.spawn("worker")
                workers[process.pid] = process
            wait_for(
                lambda: all("is ready" in s.log.read_text() for s in (first, second)), "workers"
            )
            api = first.client("owner", admin=True)
            projects = [
                Project.create(api, CONTENT, classes=CLASSES, audit=False) for _ in range(3)
            ]
            team = projects + [project.join(second, "second") for project in projects]

            with ThreadPoolExecutor(6) as pool:
                done = list(
                    pool.map(lambda p: [r for _ in range(4) for r in p.work(8, TRUTH)], team)
                )

            for project, mine, theirs in zip(projects, done[:3], done[3:], strict=True):
                assert project.settle()["human_labels"] == len(mine) + len(theirs) == 64
                assert project.accuracy(TRUTH) > 0.9
            assert all("learn took" in server.log.read_text() for server in (first, second))

            content, truth = animals(100_000, labeled=50)
            large = Project(api, ok(upload(api, content, label_column="label")).json()["id"])
            victim = workers[wait_for(lambda: busy_worker(first), "the import to start")]
            victim.kill()
            with first.database.write() as session:  # As on another machine, 20 s of silence later.
                session.execute(
                    update(Worker).filter_by(pid=victim.pid).values(host="far", seen_at=0)
                )

            assert large.settle()["rows"] == 100_000
            assert large.accuracy(truth) > 0.9
            assert "is gone" in first.log.read_text() + second.log.read_text()
            assert len(ok(api.get("/workers")).json()) == 1
    finally:
        for process in workers.values():
            process.kill()
            process.wait()


def test_a_machine_that_falls_silent_loses_its_lock_on_a_project(new_postgres, monkeypatch):
    config = Config(database_url=new_postgres())
    add_demo(others := open_database(config))
    monkeypatch.setattr(connections, "IDLE_TRANSACTION_SECONDS", 1)
    silent = connections.Database(config).read()
    lock_project(silent, 1)

    with others.write() as session:
        session.execute(text("SET LOCAL lock_timeout = '30s'"))
        assert lock_project(session, 1).id == 1

    silent.invalidate()
